"""One task's access to a site: the rows, and `release`, which is the only way for anything about them to leave."""

from collections import Counter
from collections.abc import Callable
from threading import Lock

from rulemesh.contents.agreement import Agreement, Describe
from rulemesh.contents.answers import Done
from rulemesh.contents.base import Content
from rulemesh.contents.rounds import Conclude, Round
from rulemesh.contents.task import Seat
from rulemesh.errors import Refusal
from rulemesh.guard.blur import Blur
from rulemesh.guard.disclosure import Disclosure
from rulemesh.guard.outlet import Outlet, Released
from rulemesh.guard.policy import Policy
from rulemesh.guard.questions import admit_agreement, admit_question
from rulemesh.guard.roster import Roster
from rulemesh.learners.drafts import Draft
from rulemesh.learners.rows import Rows
from rulemesh.learners.site_half import SiteQuestion


class Handle:
    def __init__(
        self, rows: Rows, seat: Released[Seat], policy: Policy, blur: Blur, roster: Roster, outlet: Outlet
    ) -> None:
        self.rows, self.seat, self.task = rows, seat, outlet.task
        self.closed = False
        self._policy, self._roster, self._outlet = policy, roster, outlet
        self._disclosure = Disclosure(rows, policy, blur, roster)
        self._lock = Lock()
        self._round = 0
        self._asked: Counter[str] = Counter()

    def release(self, asked: Round, learner: Callable[[Agreement, SiteQuestion], Draft]) -> Released[Content]:
        """Check the question, have the learner draft an answer, and guard it. Raises `Refusal`."""
        with self._lock, self._outlet.refusals(asked.question.kind):
            self._admit(asked)
            content = self._answer(asked, learner)
            self._need_consent()
            released = self._outlet.release(asked.question.kind, content)
        if isinstance(asked.question, Conclude):
            self.close()
        return released

    def close(self) -> None:
        """End the task here: it is finished, cancelled or abandoned."""
        self.closed = True
        if self._outlet.records:
            self._outlet.records.ledger.finish(self.task.id)

    def _need_consent(self) -> None:
        if self._outlet.records and self._outlet.records.ledger.is_withdrawn(self.task.id):
            raise Refusal("consent", "its operator has withdrawn from the task")
        if self.closed:
            raise Refusal("replay", "the task is over at this site")

    def _admit(self, asked: Round) -> None:
        self._need_consent()
        if asked.task != self.task.id or asked.number <= self._round:
            raise Refusal("replay", "it answers each round of a task once")
        self._round = asked.number
        self._asked[asked.question.kind] += 1
        admit_question(asked.question, self._asked[asked.question.kind], self.task, self._policy)
        if asked.roster is not None or not self._roster.seats:
            self._roster.change(asked.roster or ())
        if asked.agreement:
            admit_agreement(asked.agreement, self.task)
            self._disclosure.agree(asked.agreement)

    def _answer(self, asked: Round, learner: Callable[[Agreement, SiteQuestion], Draft]) -> Content:
        if isinstance(asked.question, Conclude):
            if asked.question.digest and self.task.purpose == "train" and self._outlet.records:
                self._outlet.records.learnt(self.task, asked.question.digest, self._disclosure.agreement.classes)
            return Done()
        if isinstance(asked.question, Describe):
            return self._disclosure.description()
        return self._disclosure.guarded(learner(self._disclosure.agreement, asked.question), asked)
