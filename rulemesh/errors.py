"""The errors that a person is meant to read. Anything else that is raised is a bug."""


class RulemeshError(Exception):
    """Says what was wrong, where, and what to do. The command prints it as one plain message."""


class InputError(RulemeshError, ValueError):
    """A mistake in a file, a setting or an argument."""


class TableError(InputError):
    """A fault in a table. The message may quote a cell, so only `public` may leave the site."""

    def __init__(self, message: str, public: str = "its table cannot be used; its operator has the details") -> None:
        super().__init__(message)
        self.public = public


class Refusal(RulemeshError):
    """A site declines. The message names the policy that applied and says nothing about the data."""

    def __init__(self, policy: str, reason: str) -> None:
        super().__init__(f"{reason} (policy: {policy})")
        self.policy = policy
        self.reason = reason


class TaskError(RulemeshError):
    """A task could not be finished."""
