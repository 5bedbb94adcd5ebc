"""What a site's half would like to answer. A draft is not a content: only the guard can turn it into one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from rulemesh.contents.answers import Candidate
from rulemesh.fuzzy.columns import Floats, Ints
from rulemesh.fuzzy.model import Alternative
from rulemesh.fuzzy.rules import RuleSet

COVERED = 0.1
"""The membership from which a row counts towards a cohort."""


def cohorts(firing: Floats) -> Ints:
    counts: Ints = np.count_nonzero(firing >= COVERED, axis=-1)
    return counts


class Makeup(NamedTuple):
    """What the guard must know of each figure."""

    squares: Floats
    """The sum of its squared contributions."""
    marks: Floats
    """A number that tells different contributions apart, such as their sum with each row weighted by its tag."""
    cohorts: Ints
    """How many rows it rests on."""


class Tally(ABC):
    """Figures that are each a sum of one contribution a row."""

    kind: str
    class_dependent: bool
    """Whether a row's class enters its contribution. Such figures count against the allowance."""

    @abstractmethod
    def sums(self) -> Floats: ...

    @abstractmethod
    def makeup(self, tags: Floats) -> Makeup:
        """`tags` are the site's secret numbers, one a row."""


@dataclass
class RuleSums(Tally):
    """For each rule, the sum over rows of its firing times a value."""

    kind: str
    class_dependent: bool
    firing: Floats
    """Rules by rows. Any group of rows can stand as a rule, provided that it is chosen without their classes."""
    values: Floats
    """Rules by rows, or one value a row."""

    @cached_property
    def _contributions(self) -> Floats:
        return self.firing * self.values

    def sums(self) -> Floats:
        sums: Floats = self._contributions.sum(axis=1)
        return sums

    def makeup(self, tags: Floats) -> Makeup:
        each = self._contributions
        return Makeup(np.square(each).sum(axis=1), (each * tags).sum(axis=1), cohorts(self.firing))


@dataclass
class Counts(Tally):
    """Numbers of rows, where no class is involved."""

    kind: str
    counts: Ints
    ranks: Ints
    """Which rows were counted: for a stretch of sorted values, the rank of the first."""
    class_dependent = False

    def sums(self) -> Floats:
        return self.counts.astype(np.float64)

    def makeup(self, tags: Floats) -> Makeup:
        return Makeup(self.sums(), self.ranks.astype(np.float64), self.counts)


@dataclass
class SumsDraft:
    tallies: Sequence[Tally]
    """Their figures travel end to end, in this order."""
    proposals: Sequence[tuple[Candidate, Floats]] = ()
    """Each with its firing on the site's rows of the rule's own class, which must make a cohort."""
    held_out: bool = False
    """Whether the sums run over the held-out rows."""


@dataclass
class OwnDraft:
    """Counts over the held-out rows that are to be shown under the site's name."""

    tallies: Sequence[Tally]


@dataclass
class OfferDraft:
    rule_set: RuleSet
    front: Sequence[Alternative] = ()


Draft: TypeAlias = SumsDraft | OwnDraft | OfferDraft
