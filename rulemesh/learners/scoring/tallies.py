"""What is counted about a model on some rows, and how those figures are read back."""

from dataclasses import dataclass

import numpy as np

from rulemesh.fuzzy.columns import Columns, Floats, Ints
from rulemesh.fuzzy.inference import Predictor
from rulemesh.fuzzy.model import Model
from rulemesh.learners.drafts import Makeup, RuleSums, Tally
from rulemesh.learners.scoring.groups import belonging, bin_edges, bin_of, binned

_MOST_SMEAR = 15
"""Keeps the ratio finite where nearly all rows share one bin."""


@dataclass
class BinSums(Tally):
    """For each bin, the sum of its rows' values."""

    kind: str
    class_dependent: bool
    places: Ints
    values: Floats
    bins: int

    def sums(self) -> Floats:
        return self._add(self.values)

    def makeup(self, tags: Floats) -> Makeup:
        rows = np.bincount(self.places, minlength=self.bins)
        return Makeup(self._add(self.values**2), self._add(self.values * tags), rows)

    def _add(self, values: Floats) -> Floats:
        return np.bincount(self.places, values, self.bins).astype(np.float64)


@dataclass(frozen=True)
class Curve:
    """One class against the rest, in bins of ascending predicted probability."""

    predicted: Floats
    inside: Floats
    """How many of each bin's rows are of the class."""
    outside: Floats
    smear: float = 0
    """The rows' scatter around the bins that grouping put them in, over the scatter between those bins."""

    def mirrored(self) -> "Curve":
        """The curve of the other of two classes."""
        return Curve(1 - self.predicted[::-1], self.outside[::-1], self.inside[::-1], self.smear)


@dataclass(frozen=True)
class Counted:
    """Everything that the measures are made from. Blurred figures may be negative."""

    rejected: float
    decisions: Floats
    """For each class: true positives, true negatives, false positives and false negatives."""
    evened: Floats
    """For each class: the most errors that filled-up groups can have moved from one side to the other."""
    curves: list[Curve]
    """One for each class, or none."""
    firing: Floats
    misfiring: Floats
    """Each rule's firing on rows of another class than its own."""


def curved_classes(classes: int) -> range:
    """Of two classes, one's curve mirrors the other's."""
    return range(classes == 2, classes)


def cost(classes: int, bins: int, rules: int = 0) -> int:
    """How many of the figures count against the allowance."""
    return 4 * classes + 2 * bins * len(curved_classes(classes)) + rules


class ScoredRows:
    """A model's output on rows whose classes are known. `kind` keeps the blur of different questions apart."""

    def __init__(self, model: Model, columns: Columns, labels: Ints, cohort: int, kind: str) -> None:
        self._predictor = Predictor(model)
        self._values = self._predictor.vocabulary.encode(columns)
        self._decided = self._predictor.decide_encoded(self._values)
        self._classes, self._labels, self._cohort, self._kind = len(model.classes), labels, cohort, kind

    def tallies(self, bins: int, rules: int = 0) -> list[Tally]:
        """In the order in which `read` takes them."""
        tallies = [self._rejections()]
        for place in range(self._classes):
            tallies += self._decisions(place)
        for place in curved_classes(self._classes) if bins else ():
            tallies += self._curve(place, bins)
        return tallies + (self._rules(rules) if rules else [])

    def exact_curves(self) -> list[Curve]:
        """A bin for each different probability, for rows that need no guard."""
        curves = []
        for place, scores in enumerate(self._decided.probabilities):
            distinct, places = np.unique(scores, return_inverse=True)
            inside = self._labels == place
            curves.append(Curve(distinct, np.bincount(places, inside) * 1.0, np.bincount(places, ~inside) * 1.0))
        return curves

    def _rejections(self) -> Tally:
        """A sum over all rows, as the number of errors is. A vote never rejects, and its 0 needs no blur."""
        at_stake = np.full((1, len(self._labels)), not self._predictor.is_vote, np.float32)
        return RuleSums(f"{self._kind} rejected", False, at_stake, 1.0 * (self._decided.classes < 0))

    def _decisions(self, place: int) -> list[Tally]:
        """Right and wrong answers on each side, and how many errors a filled-up group can have moved across."""
        named = self._decided.classes == place
        share = belonging(named, self._decided.probabilities[place], self._cohort)
        sides = np.array([share, 1 - share], np.float32)
        right = named == (self._labels == place)
        groups = np.ceil(sides)
        return [
            *(RuleSums(f"{self._kind} decisions", True, groups, sides * verdict) for verdict in (right, ~right)),
            RuleSums(f"{self._kind} evened", False, groups.prod(axis=0, keepdims=True), sides.prod(axis=0)),
        ]

    def _curve(self, place: int, bins: int) -> list[Tally]:
        """Each bin's rows of the class, its other rows and its mean score; then how far grouping has moved rows."""
        scores, inside = self._decided.probabilities[place], 1.0 * (self._labels == place)
        places = binned(scores, bins, self._cohort)
        centres, reaches = _bin_shapes(bins)
        # The blur grows with the contributions, so a bin's mean score travels as a small offset from its centre.
        offsets = _evened_out((scores - centres[places]) / reaches[places], places)
        moves = np.square(bin_of(scores, bins) - places, dtype=np.float64)
        return [
            *(BinSums(f"{self._kind} bins", True, places, side, bins) for side in (inside, 1 - inside)),
            BinSums(f"{self._kind} offsets", False, places, offsets, bins),
            RuleSums(f"{self._kind} moves", False, np.ones((1, len(moves))), _evened_out(moves, places)),
        ]

    def _rules(self, rules: int) -> list[Tally]:
        scorers = self._predictor.scorers
        firing = np.vstack([scorer.firing(self._values) for scorer in scorers])[:rules]
        consequents = np.hstack([scorer.consequents for scorer in scorers])[:rules, None]
        return [
            RuleSums(f"{self._kind} firing", False, firing, np.ones(1)),
            RuleSums(f"{self._kind} misfiring", True, firing, np.not_equal(consequents, self._labels)),
        ]


def _evened_out(values: Floats, places: Ints) -> Floats:
    """Each row takes its bin's mean, so that no figure follows a single row."""
    means: Floats = np.bincount(places, values) / np.maximum(np.bincount(places), 1)
    return means[places]


def read(figures: Floats, classes: int, bins: int, rules: int = 0) -> Counted:
    """Raises ValueError if there are not as many figures as the question asks for."""
    curved, a_curve = len(curved_classes(classes)), 3 * bins + 1 if bins else 0
    rejected, by_class, by_bin, by_rule = np.split(figures, np.cumsum([1, 5 * classes, curved * a_curve]))
    by_class = by_class.reshape(classes, 5)
    curves = [_read_curve(own, bins) for own in by_bin.reshape(curved, a_curve)] if bins else []
    if len(curves) == 1:
        curves.insert(0, curves[0].mirrored())
    return Counted(rejected.item(), by_class[:, :4], by_class[:, 4], curves, *by_rule.reshape(2, rules))


def _read_curve(figures: Floats, bins: int) -> Curve:
    (inside, outside, offsets), moves = figures[:-1].reshape(3, bins), figures[-1]
    centres, reaches = _bin_shapes(bins)
    predicted = centres + reaches * np.clip(offsets / np.maximum(inside + outside, 1), -1, 1)
    filled = (inside != 0) | (outside != 0)
    between = scatter(np.arange(bins), np.maximum(inside + outside, 0))
    smear = float(np.clip(moves / between, 0, _MOST_SMEAR)) if between else 0
    return Curve(predicted[filled], inside[filled], outside[filled], smear)


def scatter(values: Floats | Ints, rows: Floats) -> float:
    """The sum over rows of their squared distance from the mean."""
    return float(rows @ (values - rows @ values / rows.sum()) ** 2) if rows.any() else 0


def _bin_shapes(bins: int) -> tuple[Floats, Floats]:
    edges = bin_edges(bins)
    return (edges[1:] + edges[:-1]) / 2, np.diff(edges) / 2
