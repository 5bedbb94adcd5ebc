"""A task from a site's side: each question goes to the learner that it belongs to."""

from functools import cached_property, partial
from typing import TypeAlias

from rulemesh.contents.agreement import Agreement, Count
from rulemesh.contents.committee import CommitteeQuestion
from rulemesh.contents.consensus import ConsensusQuestion
from rulemesh.contents.evaluation import ScoringQuestion
from rulemesh.contents.options import Options
from rulemesh.learners.agreement.site import CountingSite
from rulemesh.learners.committee.site import CommitteeSite
from rulemesh.learners.consensus.site import ConsensusSite
from rulemesh.learners.drafts import Draft
from rulemesh.learners.rows import OwnWay, Rows, Sample
from rulemesh.learners.scoring.site import ScoringSite

SiteQuestion: TypeAlias = Count | ConsensusQuestion | CommitteeQuestion | ScoringQuestion


class SiteHalf:
    def __init__(self, rows: Rows, options: Options, own_way: OwnWay) -> None:
        self._start = partial(_Learners, rows, options, own_way)
        self._learners: _Learners | None = None

    def answer(self, agreement: Agreement, question: SiteQuestion) -> Draft:
        if self._learners is None or self._learners.agreement is not agreement:
            self._learners = self._start(agreement)
        return self._learners.answer(question)


class _Learners:
    """What has been worked out under one agreement, each part when it is first needed."""

    def __init__(self, rows: Rows, options: Options, own_way: OwnWay, agreement: Agreement) -> None:
        self.agreement = agreement
        self._rows, self._options, self._own_way = rows, options, own_way

    @cached_property
    def training(self) -> Sample:
        return self._rows.sample(self.agreement)

    @cached_property
    def held_out(self) -> Sample:
        return self._rows.sample(self.agreement, held_out=True)

    @cached_property
    def _counting(self) -> CountingSite:
        return CountingSite(self.training, self._rows.limits)

    @cached_property
    def _consensus(self) -> ConsensusSite:
        return ConsensusSite(self._rows.site, self.training, self._options, self._rows.limits)

    @cached_property
    def _committee(self) -> CommitteeSite:
        return CommitteeSite(self.training, self._options, self._rows.limits, self._own_way)

    @cached_property
    def _scoring(self) -> ScoringSite:
        return ScoringSite(self.held_out, self._rows.limits)

    def answer(self, question: SiteQuestion) -> Draft:
        if isinstance(question, Count):
            return self._counting.answer(question)
        if isinstance(question, ConsensusQuestion):
            return self._consensus.answer(question)
        if isinstance(question, CommitteeQuestion):
            return self._committee.answer(question)
        return self._scoring.answer(question)
