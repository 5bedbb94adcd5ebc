"""A deployed site's folder of records, and the decisions that its operator makes there."""

from pathlib import Path

from rulemesh.contents.task import Task
from rulemesh.errors import Refusal
from rulemesh.fuzzy.frozen import Frozen
from rulemesh.guard.audit import AuditLog
from rulemesh.guard.ledger import Decision, Ledger
from rulemesh.guard.policy import Policy

AWAITING_APPROVAL = "approval"
"""The policy named in a refusal that only means "not yet": the mediator may ask again."""


class Records:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        self.ledger = Ledger(folder / "ledger.sqlite")
        self.audit = AuditLog(folder / "audit.jsonl", self.ledger)
        self._last_refusal: dict[str, str] = {}

    def admit(self, task: Task, policy: Policy) -> None:
        """The budget and the approval."""
        if self.ledger.used(policy.budget_days).get(task.user, 0) >= policy.budget_tasks:
            raise Refusal("budget", f"it allows a user {policy.budget_tasks} tasks in {policy.budget_days} days")
        foreign = task.model is not None and not self.ledger.helped_with(task.model.digest())
        if foreign or policy.approve_every_task:
            decision = self.ledger.request(task)
            if decision == "waiting":
                raise Refusal(AWAITING_APPROVAL, "the task waits for its operator's approval")
            if decision == "declined":
                raise Refusal("declined", "its operator has declined the task")

    def released(self, task: Task, question: str, content: Frozen) -> None:
        self.audit.write("release", task.id, task.user, task.target, question, content.model_dump(mode="json"))

    def refused(self, task: Task, question: str, refusal: Refusal) -> None:
        """A task that waits is asked about again and again, and is logged once."""
        if refusal.policy == "audit" or self._last_refusal.get(task.id) == refusal.policy == AWAITING_APPROVAL:
            return
        self._last_refusal[task.id] = refusal.policy
        self.audit.write(
            "refusal", task.id, task.user, task.target, question, {"policy": refusal.policy, "reason": refusal.reason}
        )

    def decide(self, request: str, approve: bool) -> Task:
        decision: Decision = "approved" if approve else "declined"
        task = self.ledger.decide(request, decision)
        self.audit.write(
            "approved" if approve else "declined", task.id, task.user, task.target, "task", {"request": request}
        )
        return task

    def withdraw(self, task: str) -> None:
        """From now on the site answers no question of this task."""
        running = {entry.id: entry for entry in self.ledger.running()}
        self.ledger.withdraw(task)
        self.audit.write("withdrawn", task, running[task].user, running[task].target, "task", {})
