"""How a weighted vote stands on some rows: what it predicts, how far off it is, and how that would change."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulemesh.contents.consensus import Survey
from rulemesh.fuzzy.columns import Floats, Ints
from rulemesh.fuzzy.inference import softmax
from rulemesh.fuzzy.logics import Logic
from rulemesh.learners.consensus.conditions import ConditionList


class Vote:
    """A survey, ready to be applied. Its entries are the defaults, the rules and the candidates, in this order."""

    def __init__(self, survey: Survey, conditions: ConditionList, logic: Logic) -> None:
        self.survey, self.classes = survey, len(survey.defaults)
        entries = [*((place, ()) for place in range(self.classes)), *survey.rules, *survey.candidates]
        self.consequents: Ints = np.array([consequent for consequent, _ in entries])
        self.weights: Floats = np.array(survey.defaults + survey.weights, np.float32)
        self.firing = conditions.firing([places for _, places in entries], logic)
        self._of_class = self.consequents[: len(self.weights)] == np.arange(self.classes)[:, None]

    def scores(self, firing: Floats, weights: Floats) -> Floats:
        scores: Floats = (self._of_class * weights) @ firing[: len(weights)]
        return scores

    def shares(self, firing: Floats) -> Floats:
        return softmax(self.scores(firing, self.weights))

    def stand(self, values: Floats, labels: Ints) -> "Standing":
        firing = self.firing(values)
        shares = self.shares(firing)
        residuals = (labels == np.arange(self.classes)[:, None]) - shares
        counts = np.ones(len(labels), np.float32)
        if self.survey.emphasis:
            emphasis = np.array(self.survey.emphasis, np.float32)
            residuals *= emphasis[labels]
            counts /= (1 / emphasis) @ shares
        return Standing(self.consequents, values, labels, firing, shares, residuals, counts)


@dataclass(frozen=True, eq=False)
class Standing:
    """Rows run along the last axis of every array but `consequents`."""

    consequents: Ints
    values: Floats
    labels: Ints
    """Each row's class, or -1 for a row that is not a real one."""
    firing: Floats
    shares: Floats
    """Each class's probability by the vote."""
    residuals: Floats
    """For each class, 1 or 0 less its share, times how much the row counts."""
    counts: Floats
    """How much the vote expects each row to count, so that curvature needs no row's class."""

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def doubt(self) -> Floats:
        """Classes by rows: the curvature of the log-likelihood in each class's score."""
        return self.shares * (1 - self.shares) * self.counts

    def slopes(self) -> Floats:
        """Of the log-likelihood, in each entry's weight."""
        return by_consequent(self.firing, self.residuals, self.consequents)

    def curvature(self) -> Floats:
        """For each pair of entries, the sum of their firings times p(1 - p), or -pq if their classes differ."""
        scaled = self.firing * np.sqrt(self.counts)
        likely = scaled * self.shares[self.consequents]
        if len(self.shares) == 2:
            scaled *= np.sqrt(self.shares[0] * self.shares[1])
            return np.where(self.same_class(), 1, -1) * (scaled @ scaled.T)
        return np.where(self.same_class(), likely @ (scaled - likely).T, -(likely @ likely.T))

    def same_class(self) -> np.ndarray:
        same: np.ndarray = self.consequents[:, None] == self.consequents
        return same


def by_consequent(firing: Floats, per_class: Floats, consequents: Ints) -> Floats:
    """For each entry, the sum over rows of its firing times the value for its own class."""
    sums: Floats = (firing @ per_class.T)[np.arange(len(firing)), consequents]
    return sums.astype(np.float64)


def draw(importance: Floats, most: int, offset: float = 0.5) -> tuple[Ints, Floats]:
    """At most this many rows, by systematic sampling in proportion to importance; and how many each stands for."""
    chance = np.minimum(importance * (most / importance.sum()), 1)
    passed = (np.cumsum(chance, dtype=np.float64) + offset % 1).astype(np.intp)
    rows = np.flatnonzero(np.diff(passed, prepend=0))
    return rows, 1 / chance[rows]
