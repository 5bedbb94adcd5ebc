"""A site's figures about a weighted vote: the slope and the curvature of its log-likelihood in each weight."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rulemesh.contents.consensus import Survey
from rulemesh.contents.task import Limits
from rulemesh.errors import Refusal
from rulemesh.fuzzy.columns import Floats, Ints
from rulemesh.fuzzy.logics import Logic
from rulemesh.learners.consensus.conditions import ConditionList
from rulemesh.learners.consensus.standing import Standing, Vote, by_consequent, draw
from rulemesh.learners.drafts import COVERED, Makeup, RuleSums, Tally, cohorts
from rulemesh.learners.rows import Sample

DOUBT = 4
"""p(1 - p) times this runs from 0 to 1, so that curvature travels as a count of doubtful rows."""
_BLOCK = 4096
"""Rows are worked through in blocks that stay in the processor's cache."""
_CURVATURE_ROWS, _BLURRED_CURVATURE_ROWS = 4096, 20_000
"""Slopes run over all rows. Curvature only guides the step, so a sample serves; a larger one is blurred less."""
_LEAST_IMPORTANCE = 1e-2
_SCRATCH_BYTES = 30_000_000
"""Once glibc has freed a piece this large, it keeps smaller ones for reuse. Otherwise each block's arrays come as
fresh pages from the system, which takes a third of a large table's time."""


class Figures(NamedTuple):
    """The total of the sites' tallies for one survey, over its entries."""

    slopes: Floats
    curvature: Floats
    entropy: float

    @classmethod
    def read(cls, survey: Survey, total: Floats) -> "Figures":
        """The first default's slope is not asked for, since those of all the defaults add up to 0."""
        classes = len(survey.defaults)
        size = classes + len(survey.rules) + len(survey.candidates)
        curvature = np.zeros((size, size))
        curvature[_pairs(size)] = total[size - 1 : -1] / DOUBT
        curvature = curvature + curvature.T - np.diag(curvature.diagonal())
        return cls(np.append(-total[: classes - 1].sum(), total[: size - 1]), curvature, total[-1])

    def first(self, entries: int) -> "Figures":
        return Figures(self.slopes[:entries], self.curvature[:entries, :entries], self.entropy)

    def loss(self, weights: Floats, classes: int) -> float:
        """The entropy less each weight times its slope, so it costs no further figure. Blur must not bring it to 0."""
        entropy = max(self.entropy * np.log(classes), 1)
        return float(max(entropy - weights @ self.slopes[: len(weights)], entropy / 2))

    def gain(self, change: Floats) -> float:
        """How far the loss is expected to fall with this change of weights."""
        return float(change @ (self.slopes - self.curvature @ change / 2))


def figure_count(survey: Survey) -> int:
    size = len(survey.defaults) + len(survey.rules) + len(survey.candidates)
    return size + size * (size + 1) // 2


def _pairs(size: int) -> np.ndarray:
    return np.tri(size, dtype=bool)


class Surveyor:
    """Applies surveys to a site's rows."""

    def __init__(self, sample: Sample, conditions: ConditionList, logic: Logic, limits: Limits) -> None:
        self._sample, self._conditions, self._logic = sample, conditions, logic
        self._curvature_rows = _BLURRED_CURVATURE_ROWS if limits.blur else _CURVATURE_ROWS
        np.empty(_SCRATCH_BYTES, np.uint8)

    def reading(self, survey: Survey) -> "Reading":
        beyond = any(max(places) >= len(self._conditions) for _, places in survey.rules + survey.candidates)
        if beyond or len(survey.defaults) != len(self._sample.classes):
            raise Refusal("task", "the question names a class or a condition that the task does not have")
        return Reading(Vote(survey, self._conditions, self._logic), self._sample, self._curvature_rows)

    def tallies(self, survey: Survey) -> list[Tally]:
        return self.reading(survey).tallies()


class Reading:
    """One vote on all of a site's rows. Of a large site it keeps only a few numbers a row."""

    def __init__(self, vote: Vote, sample: Sample, curvature_rows: int) -> None:
        self.vote, self._sample, self._curvature_rows = vote, sample, curvature_rows
        self._whole = vote.stand(sample.values, sample.labels) if len(sample) <= _BLOCK else None
        self.slopes = np.zeros(len(vote.consequents))
        self._doubt, self._error = np.empty((2, len(sample)), np.float32)
        for rows, standing in self.blocks():
            self.slopes += standing.slopes()
            self._doubt[rows], self._error[rows] = standing.doubt.sum(axis=0), np.abs(standing.residuals).sum(axis=0)

    def blocks(self) -> Iterator[tuple[slice, Standing]]:
        if self._whole is not None:
            yield slice(None), self._whole
            return
        for start in range(0, len(self._sample), _BLOCK):
            rows = slice(start, start + _BLOCK)
            yield rows, self.vote.stand(self._sample.values[:, rows], self._sample.labels[rows])

    def tallies(self) -> list[Tally]:
        rows, doubtful = self._part(self._doubt, self._curvature_rows)  # drawn without a look at any row's class
        entropy = -(doubtful.shares * np.log(doubtful.shares + 1e-30)).sum(axis=0) / np.log(self.vote.classes)
        return [Slopes(self), Curvature(doubtful, rows), _Entropy(entropy * doubtful.counts, rows)]

    def telling_rows(self, most: int, turn: int) -> Standing:
        """Those that the vote gets wrong or doubts, weighted to stand for all. Each turn draws others."""
        return self._part(self._doubt + self._error, most, turn * 0.618)[1]

    def _part(self, importance: Floats, most: int, offset: float = 0.5) -> tuple[Ints | slice, Standing]:
        sample = self._sample
        if len(sample) <= most:
            return slice(None), self.vote.stand(sample.values, sample.labels) if self._whole is None else self._whole
        rows, counts = draw(importance + _LEAST_IMPORTANCE * importance.mean() + 1e-12, most, offset)
        part = self.vote.stand(sample.values.take(rows, axis=1), sample.labels[rows])
        return rows, replace(part, residuals=part.residuals * counts, counts=part.counts * counts)


@dataclass
class Slopes(Tally):
    """For each entry but the first default, the sum of its firing times the residual of its class."""

    reading: Reading
    kind = "slope"
    class_dependent = True

    def sums(self) -> Floats:
        return self.reading.slopes[1:]

    def makeup(self, tags: Floats) -> Makeup:
        parts = [
            (
                by_consequent(np.square(part.firing), np.square(part.residuals), part.consequents),
                by_consequent(part.firing, part.residuals * tags[rows], part.consequents),
                cohorts(part.firing),
            )
            for rows, part in self.reading.blocks()
        ]
        return Makeup(*(np.sum(blocks, axis=0)[1:] for blocks in zip(*parts, strict=True)))


@dataclass
class Curvature(Tally):
    """One figure for each pair of entries. It rests on the rows that both cover."""

    standing: Standing
    rows: Ints | slice
    kind = "curvature"
    class_dependent = False

    def sums(self) -> Floats:
        return self._each_pair(DOUBT * self.standing.curvature())

    def makeup(self, tags: Floats) -> Makeup:
        standing = self.standing
        likely = standing.firing * standing.shares[standing.consequents]
        first, second = np.square(DOUBT * likely * standing.counts), np.square(likely)
        squares = np.where(standing.same_class(), first @ np.square(standing.firing - likely).T, first @ second.T)
        marks = replace(standing, counts=standing.counts * tags[self.rows]).curvature()
        covered = (standing.firing >= COVERED).astype(np.float32)
        both = self._each_pair(covered @ covered.T).astype(np.intp)
        return Makeup(self._each_pair(squares), self._each_pair(marks), both)

    def _each_pair(self, matrix: Floats) -> Floats:
        figures: Floats = matrix[_pairs(len(matrix))]
        return figures


class _Entropy(RuleSums):
    """How unsure the vote is, in all. At the best weights this equals its loss, and it takes no allowance."""

    def __init__(self, entropies: Floats, rows: Ints | slice) -> None:
        super().__init__("entropy", False, np.ones((1, len(entropies)), np.float32), entropies)
        self._rows = rows

    def makeup(self, tags: Floats) -> Makeup:
        return super().makeup(tags[self._rows])
