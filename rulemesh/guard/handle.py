"""One task's access to a site: the rows, and `release`, which is the only way for anything about them to leave."""

from collections import Counter
from collections.abc import Callable, Sequence
from threading import Lock

import numpy as np

from rulemesh.contents.agreement import Agreement, Describe
from rulemesh.contents.answers import Done, Offer, OwnFigures, Sums, fixed_point
from rulemesh.contents.base import Content
from rulemesh.contents.rounds import Conclude, Round
from rulemesh.contents.task import MASKS_FROM, Seat
from rulemesh.errors import Refusal
from rulemesh.fuzzy.columns import Floats
from rulemesh.fuzzy.model import Alternative
from rulemesh.guard.blur import Blur
from rulemesh.guard.credentials import Credentials
from rulemesh.guard.description import describe
from rulemesh.guard.masks import Masks
from rulemesh.guard.offers import cleared
from rulemesh.guard.outlet import Outlet, Released
from rulemesh.guard.policy import Policy
from rulemesh.guard.questions import admit_agreement, admit_question
from rulemesh.learners.drafts import Draft, OfferDraft, OwnDraft, SumsDraft, Tally, cohorts
from rulemesh.learners.rows import Rows, Sample
from rulemesh.learners.site_half import SiteQuestion


class Handle:
    def __init__(
        self,
        rows: Rows,
        seat: Released[Seat],
        policy: Policy,
        blur: Blur,
        masks: Masks,
        outlet: Outlet,
        credentials: Credentials | None,
    ) -> None:
        self.rows, self.seat, self.task = rows, seat, outlet.task
        self.closed = False
        self._policy, self._blur, self._masks = policy, blur, masks
        self._outlet, self._credentials = outlet, credentials
        self._lock = Lock()
        self._round = 0
        self._roster: tuple[Seat, ...] = ()
        self._agreement: Agreement | None = None
        self._samples: dict[bool, tuple[Sample, Floats]] = {}
        self._asked: Counter[str] = Counter()
        self._spent = {False: 0, True: 0}
        """On the training rows and on the held-out ones."""
        self._proposed = 0

    def release(self, asked: Round, learner: Callable[[Agreement, SiteQuestion], Draft]) -> Released[Content]:
        """Check the question, have the learner draft an answer, and guard it. Raises `Refusal`."""
        with self._lock, self._outlet.refusals(asked.question.kind):
            self._admit(asked)
            content = self._answer(asked, learner)
            self._need_consent()
            released = self._outlet.release(asked.question.kind, content)
        if isinstance(asked.question, Conclude):
            self.close(asked.question.digest if self.task.purpose == "train" else None)
        return released

    def close(self, model: str | None = None) -> None:
        """End the task here: it is finished, cancelled or abandoned."""
        self.closed = True
        if self._outlet.records:
            self._outlet.records.ledger.finish(self.task.id, model)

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
        if asked.roster is not None or not self._roster:
            self._seat_with(asked.roster or ())
        if asked.agreement:
            admit_agreement(asked.agreement, self.task)
            self._agreement, self._samples = asked.agreement, {}

    def _seat_with(self, roster: tuple[Seat, ...]) -> None:
        """After the first roster, sites can only leave, and masks that were on stay on."""
        least = max(self._policy.least_sites, MASKS_FROM if self._masks.active else 1)
        if len(roster) < least:
            raise Refusal("masks", f"it answers in this task only among at least {least} sites")
        if self._roster:
            genuine = all(seat in self._roster for seat in roster)
        else:
            genuine = not self._credentials or all(self._credentials.is_genuine(seat, self.task) for seat in roster)
        distinct = len({seat.site for seat in roster}) == len({seat.key for seat in roster}) == len(roster)
        if not (genuine and distinct and self.seat.content in roster):
            raise Refusal("masks", "it cannot verify the list of the task's sites")
        self._masks.pair_with(roster)
        self._roster = roster

    def _answer(self, asked: Round, learner: Callable[[Agreement, SiteQuestion], Draft]) -> Content:
        if isinstance(asked.question, Conclude):
            return Done()
        if isinstance(asked.question, Describe):
            return describe(self.rows, self._blur)
        match learner(self._agreed(), asked.question):
            case SumsDraft() as draft:
                return self._sums(draft, asked.number)
            case OwnDraft(tallies):
                figures = np.rint(self._figures(tallies, held_out=True)).astype(int)
                return OwnFigures(figures=tuple(figures.tolist()) if self._has_every_class() else None)
            case OfferDraft() as offer:
                return self._offer(offer)

    def _sums(self, draft: SumsDraft, round_number: int) -> Sums:
        figures = self._figures(draft.tallies, draft.held_out)
        hidden = sum(seat.held_out > 0 for seat in self._roster) >= MASKS_FROM
        if draft.held_out and not hidden and not self._has_every_class():
            figures[:] = 0  # the total would be this site's own metrics
        room = self._allowance(held_out=False) - self._proposed
        proposals = [
            candidate
            for candidate, firing in draft.proposals
            if len(candidate[1]) <= self._policy.max_conditions and cohorts(firing) >= self._policy.cohort
        ][: max(room, 0)]
        self._proposed += len(proposals)
        words = self._masks.cover(fixed_point(figures), round_number)
        return Sums(
            figures=words.tobytes(), masked=self._masks.active, spent=self._spent[False], proposals=tuple(proposals)
        )

    def _figures(self, tallies: Sequence[Tally], held_out: bool) -> Floats:
        parts = [self._blur.figures(tally, self._sample(held_out)[1]) for tally in tallies]
        self._spend(
            sum(len(part) for part, tally in zip(parts, tallies, strict=True) if tally.class_dependent), held_out
        )
        return np.concatenate([np.empty(0), *parts])

    def _offer(self, draft: OfferDraft) -> Offer:
        """Each weight and accuracy depends on the classes. A front that the allowance cannot pay for stays here."""
        sample = self._sample(held_out=False)[0]
        rule_set = cleared(draft.rule_set, sample, self._policy)
        self._spend(len(rule_set.rules), held_out=False)
        front = () if self._policy.rules_only else tuple(self._alternative(point, sample) for point in draft.front)
        cost = len(front) + len({rule for point in front for rule in point.rule_set.rules} - set(rule_set.rules))
        if self._spent[False] + cost > self._policy.allowance(len(sample), len(sample.classes)):
            return Offer(rule_set=rule_set)
        self._spend(cost, held_out=False)
        return Offer(rule_set=rule_set, front=front)

    def _alternative(self, point: Alternative, sample: Sample) -> Alternative:
        right = round(point.training_accuracy * len(sample))
        accuracy = round(self._blur.share("front", right, len(sample)), 2 if self._policy.blur else 4)
        return Alternative(rule_set=cleared(point.rule_set, sample, self._policy), training_accuracy=accuracy)

    def _spend(self, figures: int, held_out: bool) -> None:
        if figures and self._spent[held_out] + figures > self._allowance(held_out):
            raise Refusal("allowance", "the task has asked for as many figures as it may")
        self._spent[held_out] += figures

    def _allowance(self, held_out: bool) -> int:
        return self.seat.content.allowance(self._roster, len(self._agreed().classes), held_out)

    def _has_every_class(self) -> bool:
        sample = self._sample(held_out=True)[0]
        return bool(np.bincount(sample.labels, minlength=len(sample.classes)).min() >= self._policy.cohort)

    def _sample(self, held_out: bool) -> tuple[Sample, Floats]:
        if held_out not in self._samples:
            sample = self.rows.sample(self._agreed(), held_out)
            self._samples[held_out] = sample, self._blur.tags(sample.places)
        return self._samples[held_out]

    def _agreed(self) -> Agreement:
        if self._agreement is None:
            raise Refusal("task", "it has not been given the task's vocabulary")
        return self._agreement
