"""A site's half: figures about the shared vote, and the rules that would most improve it here."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from rulemesh.contents.answers import Candidate
from rulemesh.contents.consensus import ConsensusQuestion
from rulemesh.contents.options import Options
from rulemesh.contents.task import Limits
from rulemesh.errors import Refusal
from rulemesh.fuzzy.columns import Floats
from rulemesh.learners.consensus.conditions import ConditionList
from rulemesh.learners.consensus.extension import Extender, Steps
from rulemesh.learners.consensus.figures import Reading, Surveyor
from rulemesh.learners.consensus.search import Search
from rulemesh.learners.consensus.selection import Quadratic
from rulemesh.learners.consensus.stand_ins import shortfall, with_stand_ins
from rulemesh.learners.consensus.standing import Standing
from rulemesh.learners.drafts import Draft, SumsDraft, cohorts
from rulemesh.learners.rows import Sample

_SEARCH_ROWS = 1500
_THRIFT_AMONG_SITES = 0.17
"""A site with a part of the rows sees a part of a rule's gain, so it charges a part of the price and the ridge."""
_PRICE_A_JOIN = 3.0
"""Charged for every second proposal: a plain rule is likelier to hold at other sites."""
_HOPELESS = -3.0


class ConsensusSite:
    def __init__(self, name: str, sample: Sample, options: Options, limits: Limits) -> None:
        self._name, self._sample, self._options, self._cohort = name, sample, options, limits.cohort
        self._conditions = ConditionList(sample.vocabulary)
        self._surveyor = Surveyor(sample, self._conditions, options.conjunction, limits)
        self._extenders: dict[float, Extender] = {}
        self._searches = 0

    def answer(self, question: ConsensusQuestion) -> Draft:
        if len(question.class_shares) not in (0, len(self._sample.classes)):
            raise Refusal("task", "the question names a class that the task does not have")
        reading = self._surveyor.reading(question.survey)
        proposes = question.proposals and len(self._sample) and self._name not in question.resting
        proposals = self._proposals(reading, question) if proposes else []
        return SumsDraft(reading.tallies() if question.survey.wants_figures else [], proposals)

    @cached_property
    def _steps(self) -> Steps:
        return Steps(self._conditions)

    def _proposals(self, reading: Reading, question: ConsensusQuestion) -> list[tuple[Candidate, Floats]]:
        """Each with its firing on the searched rows of its own class, since those are the people whom it describes."""
        self._searches += 1
        standing = reading.telling_rows(_SEARCH_ROWS, self._searches)
        if (lacking := shortfall(self._sample.labels, question.class_shares)) is not None:
            generator = np.random.default_rng([self._options.seed, self._searches])
            standing = with_stand_ins(standing, reading.vote, self._sample.vocabulary, lacking, generator)
        thrift = _THRIFT_AMONG_SITES if question.class_shares else 1
        extender, shrinkage = self._extender(standing.values, thrift), 1 + thrift * (question.shrinkage - 1)
        found = Search(reading.vote, standing, extender, self._options.max_conditions, shrinkage).shortlist()
        firing = self._conditions.firing([places for _, places in found], self._options.conjunction)(standing.values)
        described = firing * (standing.labels == np.array([consequent for consequent, _ in found])[:, None])
        kept = np.flatnonzero(cohorts(described) >= self._cohort)
        if len(kept) > question.proposals:
            shortlist = [found[at] for at in kept]
            ridges = self._conditions.ridges_of(reading.vote.classes, [*question.survey.rules, *shortlist], shrinkage)
            kept = kept[self._best(shortlist, firing[kept], standing, ridges, question.proposals)]
        return [(found[at], described[at]) for at in kept.tolist()]

    def _extender(self, values: Floats, thrift: float) -> Extender:
        """A small site searches the same rows every time."""
        if values is not self._sample.values:
            return Extender(self._steps, values, self._options.conjunction, thrift)
        if thrift not in self._extenders:
            self._extenders[thrift] = Extender(self._steps, values, self._options.conjunction, thrift)
        return self._extenders[thrift]

    def _best(self, found: list[Candidate], firing: Floats, standing: Standing, ridges: Floats, most: int) -> list[int]:
        """The places of those that gain most here after a full refit, each judged beside the ones before it."""
        both = replace(
            standing,
            consequents=np.append(standing.consequents, [consequent for consequent, _ in found]),
            firing=np.vstack([standing.firing, firing]),
        )
        voting = len(standing.firing)
        quadratic = Quadratic(both.slopes(), both.curvature(), np.zeros(voting), ridges, len(standing.shares))
        prices = np.array([self._conditions.price(places) for _, places in found])
        joins = np.array([len(places) - 1 for _, places in found])
        best: list[int] = []
        for _ in range(most):
            net = quadratic.worth()[voting:] - prices - _PRICE_A_JOIN * joins * (len(best) % 2)
            net[best] = -np.inf
            if not net.max() > _HOPELESS:
                break
            best.append(int(net.argmax()))
            quadratic.toggle(voting + best[-1])
        return best
