"""A site's figures about a weighted vote: the slope and the curvature of its log-likelihood in each weight."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulemesh.contents.answers import Candidate
from rulemesh.contents.consensus import Survey
from rulemesh.errors import Refusal
from rulemesh.fuzzy.columns import Floats, Ints
from rulemesh.fuzzy.inference import softmax
from rulemesh.fuzzy.logics import Logic, conjoin
from rulemesh.fuzzy.memberships import Memberships, padded
from rulemesh.fuzzy.rules import Condition
from rulemesh.learners.drafts import COVERED, RuleSums, Tally
from rulemesh.learners.rows import Sample

DOUBT = 4
"""p(1 - p) times this runs from 0 to 1, so that curvature travels as a count of doubtful rows."""


class Surveyor:
    """Takes the figures that a survey asks for. Rules name their conditions by place in `conditions`."""

    def __init__(self, sample: Sample, conditions: Sequence[Condition], logic: Logic) -> None:
        self.sample, self.conditions, self.logic = sample, conditions, logic

    def firing(self, rules: Sequence[Candidate]) -> Floats:
        used = sorted({place for _, places in rules for place in places})
        at = {place: index for index, place in enumerate(used)}
        memberships = Memberships(self.sample.vocabulary, [self.conditions[place] for place in used])
        return conjoin(memberships(self.sample.values), padded([[at[p] for p in ps] for _, ps in rules]), self.logic)

    def standing(self, survey: Survey) -> "Standing":
        rules = survey.rules + survey.candidates
        classes = len(self.sample.classes)
        if len(survey.defaults) != classes or any(max(places) >= len(self.conditions) for _, places in rules):
            raise Refusal("task", "the question names a class or a condition that the task does not have")
        firing = np.vstack([np.ones((classes, len(self.sample)), np.float32), self.firing(rules)])
        return Standing(survey, firing, self.sample.labels)

    def tallies(self, survey: Survey) -> list[Tally]:
        return self.standing(survey).tallies()


class Standing:
    """A vote on some rows. Each default is a rule that always fires, and these come first."""

    def __init__(self, survey: Survey, firing: Floats, labels: Ints) -> None:
        classes = len(survey.defaults)
        self.survey, self.firing, self.labels = survey, firing, labels
        self.consequents = np.array([*range(classes), *(c for c, _ in survey.rules + survey.candidates)])
        self.voting = classes + len(survey.rules)
        votes = (self.consequents[: self.voting] == np.arange(classes)[:, None]) * np.array(
            survey.defaults + survey.weights, np.float32
        )
        self.shares = softmax(votes @ firing[: self.voting])
        self.residuals = (labels == np.arange(classes)[:, None]) - self.shares
        self.counts = np.ones(len(labels), np.float32)
        if survey.emphasis:
            emphasis = np.array(survey.emphasis, np.float32)
            self.residuals *= emphasis[labels]
            self.counts = 1 / ((1 / emphasis) @ self.shares)

    def tallies(self) -> list[Tally]:
        asked = slice(1 if self.survey.refit else self.voting, None)
        entropy = -(self.shares * np.log2(self.shares + 1e-30)).sum(axis=0) / np.float32(np.log2(len(self.shares)))
        return [
            RuleSums("slope", True, self.firing[asked], self.residuals[self.consequents[asked]]),
            _Curvature(self.firing, self.consequents, self.shares, self.counts),
            RuleSums("entropy", False, self.firing[:1], entropy * self.counts),
        ]


@dataclass
class _Curvature(Tally):
    firing: Floats
    consequents: Ints
    shares: Floats
    counts: Floats
    kind = "curvature"
    class_dependent = False

    @cached_property
    def _pairs(self) -> tuple[Ints, ...]:
        return np.triu_indices(len(self.firing))

    def _summed(self, rows: Floats, power: int = 1) -> Floats:
        shares = self.shares[self.consequents]
        likely, unlikely = (self.firing * shares) ** power, (self.firing * (1 - shares)) ** power
        weighted = likely * (DOUBT * self.counts) ** power * rows
        same = self.consequents[:, None] == self.consequents
        return np.where(same, weighted @ unlikely.T, (-1) ** power * (weighted @ likely.T))[self._pairs]

    def sums(self) -> Floats:
        return self._summed(np.ones_like(self.counts))

    def squares(self) -> Floats:
        return self._summed(np.ones_like(self.counts), 2)

    def marks(self, tags: Floats) -> Floats:
        return self._summed(tags)

    def cohorts(self) -> Ints:
        covered = (self.firing >= COVERED).astype(np.float32)
        return (covered @ covered.T)[self._pairs].astype(np.intp)
