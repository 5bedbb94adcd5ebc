"""A task from the mediator's side, round by round. Agents and the simulation only carry the rounds."""

from collections import Counter
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from rulemesh.contents.agreement import Agreement
from rulemesh.contents.answers import Sums
from rulemesh.contents.base import Content
from rulemesh.contents.rounds import AnyQuestion, Conclude, Progress, Result, Round
from rulemesh.contents.task import MASKS_FROM, Seat, Task
from rulemesh.errors import TaskError
from rulemesh.learners.plans import Federation, SitesChanged
from rulemesh.learners.task_plan import plan_task

Replies: TypeAlias = Mapping[str, Content | str]
"""Each site's content, or the reason why there is none."""


@dataclass(frozen=True)
class Ask:
    round: Round
    sites: tuple[str, ...]


def conduct(task: Task, seats: Iterable[Seat], absent: Mapping[str, str]) -> Generator[Ask | Progress, Any, Result]:
    """Send `Replies` in answer to an `Ask`, and None after a `Progress`. `absent` holds the sites that did not join."""
    federation = Federation(
        {seat.site: seat for seat in sorted(seats, key=lambda s: s.site)}, dict(sorted(absent.items()))
    )
    rounds = _Rounds(task, federation)
    plan = plan_task(task, federation)
    try:
        step = next(plan)
        while True:
            if isinstance(step, Agreement):
                rounds.agreement = step
                step = next(plan)
            elif isinstance(step, Progress):
                yield step
                step = next(plan)
            else:
                answers = yield from rounds.ask(step)
                step = plan.throw(SitesChanged()) if answers is None else plan.send(answers)
    except StopIteration as finished:
        result: Result = finished.value
    learnt = result.model if task.purpose == "train" else None
    yield rounds.next(Conclude(digest=learnt.digest() if learnt else None))
    return result


class _Rounds:
    def __init__(self, task: Task, federation: Federation) -> None:
        self.agreement: Agreement | None = None
        self._task, self._federation = task, federation
        self._roster_sent = False
        joined = len(federation.seats)
        self._quorum = max(task.quorum or joined // 2 + 1, MASKS_FROM if joined >= MASKS_FROM else 1)
        self._need_quorum()

    def next(self, question: AnyQuestion) -> Ask:
        federation = self._federation
        federation.rounds += 1
        roster = None if self._roster_sent else tuple(federation.seats.values())
        sent = Round(
            task=self._task.id, number=federation.rounds, question=question, roster=roster, agreement=self.agreement
        )
        self._roster_sent, self.agreement = True, None
        return Ask(sent, tuple(federation.seats))

    def ask(self, question: AnyQuestion) -> Generator[Ask | Progress, Any, dict[str, Content] | None]:
        """The answers of the sites that remain, or None if they are sums that no longer add up."""
        federation = self._federation
        replies: Replies = yield self.next(question)
        answers, lost = _sort_out(question, {site: replies.get(site, "it did not answer") for site in federation.seats})
        spent = [answer.spent for answer in answers.values() if isinstance(answer, Sums)]
        federation.spent = max(spent, default=federation.spent)
        for site, reason in lost.items():
            del federation.seats[site]
            federation.lost[site] = reason
            self._roster_sent = False
        self._need_quorum()
        for site, reason in lost.items():
            yield Progress(stage="learning", message=f"Going on without {site}: {reason}"[:2000], warning=True)
        return None if lost and question.answered_by is Sums else answers

    def _need_quorum(self) -> None:
        left = len(self._federation.seats)
        if left < self._quorum:
            reasons = "".join(f"\n  {site}: {reason}" for site, reason in self._federation.lost.items())
            state = f"The task needs {self._quorum} sites and has {left}." if left else "No site can take part."
            raise TaskError(state + reasons)


def _sort_out(question: AnyQuestion, replies: Replies) -> tuple[dict[str, Content], dict[str, str]]:
    lengths = Counter(reply.count for reply in replies.values() if isinstance(reply, Sums))
    answers: dict[str, Content] = {}
    lost: dict[str, str] = {}
    for site, reply in replies.items():
        if isinstance(reply, str):
            lost[site] = reply
        elif not isinstance(reply, question.answered_by) or (
            isinstance(reply, Sums) and reply.count != lengths.most_common(1)[0][0]
        ):
            lost[site] = "its answer does not fit the question"
        else:
            answers[site] = reply
    return answers, lost
