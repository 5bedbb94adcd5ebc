"""The data agent's part: it alone opens the table, and grants or refuses access to it."""

import logging
from collections.abc import Callable
from typing import TypeVar

from rulemesh.acl.envelope import Envelope
from rulemesh.behaviours.threads import off_loop
from rulemesh.contents.service import Access, Grant
from rulemesh.contents.task import Bid
from rulemesh.errors import Refusal, RulemeshError, TableError
from rulemesh.fuzzy.names import printable
from rulemesh.guard.gate import Gate
from rulemesh.guard.handle import Handle
from rulemesh.guard.outlet import Released

log = logging.getLogger(__name__)

T = TypeVar("T")


class Locker:
    """Where the data agent leaves what it has granted, under the task's id, for the mining agent to take."""

    def __init__(self) -> None:
        self.bids: dict[str, Released[Bid]] = {}
        self.handles: dict[str, Handle] = {}


class Keeper:
    def __init__(self, gate: Callable[[], Gate], locker: Locker) -> None:
        self._gate, self._locker = gate, locker

    async def grant(self, _: Envelope, access: Access) -> Grant:
        task = access.task
        if access.step == "bid":
            self._locker.bids[task.id] = await off_loop(lambda: from_files(self._gate).bid(task, access.busy))
        else:
            self._locker.handles[task.id] = await off_loop(lambda: from_files(self._gate).grant(task))
        return Grant(task=task.id, step=access.step)


def from_files(read: Callable[[], T]) -> T:
    """A fault in the site's files becomes a refusal that quotes nothing. The operator gets the whole message."""
    try:
        return read()
    except Refusal:
        raise
    except (RulemeshError, OSError) as error:
        log.warning("%s", printable(str(error)))
        if isinstance(error, TableError):
            raise Refusal("table", error.public) from None
        raise Refusal("settings", "one of its files cannot be used; its operator has the details") from None
