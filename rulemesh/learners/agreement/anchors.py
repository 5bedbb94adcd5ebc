"""Anchors from summed counts between round numbers, narrowed in a few steps."""

from dataclasses import dataclass

import numpy as np

from rulemesh.contents.agreement import EDGE_DIGITS
from rulemesh.fuzzy.columns import Floats, Ints
from rulemesh.fuzzy.vocabulary import round_to

_POWERS = [float(f"1e{power}") for power in range(-12, 19)]
_TINY = _POWERS[0]
_LADDER = np.array([*(-power for power in reversed(_POWERS)), 0.0, *_POWERS])
"""Powers of ten. The stretch from 0 to the least of them holds the exact zeros."""
_LEVELS = np.linspace(0.03, 0.97, 5)
_EVENNESS = 0.3
"""How far anchors are drawn from the quantiles towards even spacing, which keeps them apart in a skewed variable."""
_FINEST = 1 / 200
"""Of the range between the outer quantiles: no stretch is narrower."""


@dataclass
class _Histogram:
    """Counts from each edge up to the next, trimmed to the filled part."""

    edges: Floats
    counts: Floats
    whole: bool

    def __post_init__(self) -> None:
        gaps = np.diff(self.edges)
        self.widths = np.where(gaps <= (1 if self.whole else _TINY), 0, gaps - self.whole)
        """0 for a stretch that can hold only the value at its lower edge."""
        self.starts = self.edges[:-1].copy()
        self._shares = np.cumsum(self.counts) / self.counts.sum()
        if len(gaps) > 1:
            low, high = self._tail(0, 1), self._tail(-1, -2)
            self.starts[0] += self.widths[0] - low
            self.widths[[0, -1]] = low, high

    def _tail(self, outer: int, inner: int) -> float:
        """An outer stretch is seldom filled evenly: take it to be at least half as dense as its neighbour."""
        width = float(self.widths[outer])
        if not (self.counts[inner] and self.widths[inner]):
            return width
        return min(width, float(2 * self.widths[inner] * self.counts[outer] / self.counts[inner]))

    def places(self, levels: Floats) -> Ints:
        places: Ints = np.minimum(np.searchsorted(self._shares, levels), len(self.counts) - 1)
        return places

    def quantiles(self, levels: Floats) -> Floats:
        place = self.places(levels)
        within = 1 - (self._shares[place] - levels) * self.counts.sum() / self.counts[place]
        quantiles: Floats = self.starts[place] + within * self.widths[place]
        return quantiles

    def levels(self) -> Floats:
        """Where nearly all rows share one value, the outer anchors move out to take in the others."""
        first, last = self.places(_LEVELS[[0, -1]])
        if first != last or len(self.counts) == 1:
            return _LEVELS
        below, above = self._shares[first] - self.counts[first] / self.counts.sum(), 1 - self._shares[first]
        return np.array([below / 4 or _LEVELS[0], *_LEVELS[1:-1], 1 - above / 4 if above > 1e-9 else _LEVELS[-1]])


def _round_edges(points: Floats, least: float) -> Floats:
    """Each point rounded about as coarsely as its distance to its neighbours allows."""
    gaps = np.diff(points)
    room = np.maximum(np.minimum(np.append(gaps, gaps[-1]), np.append(gaps[0], gaps)), least)
    power = 10 ** np.floor(np.log10(room))
    steps = power * np.where(room >= 5 * power, 5, np.where(room >= 2 * power, 2, 1))
    rounded: Floats = np.rint(points / steps) * steps
    return rounded


class Spread:
    """What is known of where one variable's values lie, and which edges to ask about next."""

    def __init__(self, whole: bool, stretches: int) -> None:
        self.edges: Floats | None = _LADDER
        """None once there is no more to ask."""
        self._whole, self._stretches = whole, stretches
        self._known: _Histogram | None = None

    def learn(self, edges: Floats, counts: Floats) -> None:
        counts = np.maximum(counts, 0)
        filled = np.flatnonzero(counts)
        if self._known is None and not len(filled):
            self.edges = edges[::2] if len(edges) > 20 else None
        elif self._known is not None and counts.sum() < self._known.counts.sum() / 3:
            self.edges = None  # the stretches have become too thin for the sites to show
        else:
            first, last = filled[0], filled[-1]
            self._known = _Histogram(edges[first : last + 2], counts[first : last + 1], self._whole)
            self.edges = self._narrowed(self._known)

    def anchors(self) -> tuple[float, ...]:
        """Empty if the variable has no two values that can be shown."""
        known = self._known
        if known is None:
            return ()
        filled = known.counts > 0
        if filled.sum() <= len(_LEVELS) and not known.widths[filled].any():
            anchors = known.edges[:-1][filled].tolist()
        else:
            quantiles = known.quantiles(known.levels())
            blend = (1 - _EVENNESS) * quantiles + _EVENNESS * np.linspace(quantiles[0], quantiles[-1], len(_LEVELS))
            resolution = max(np.diff(blend).min() / 2, 1 if self._whole else _TINY)
            anchors = sorted({round_to(anchor, resolution) for anchor in blend})
        return tuple(anchors) if len(anchors) > 1 else ()

    def _narrowed(self, known: _Histogram) -> Floats | None:
        levels = known.levels()
        low, high = known.quantiles(levels[[0, -1]])
        place = known.places(levels)
        doubt = np.where(known.widths[place], np.diff(known.edges)[place], 0).max()
        if doubt <= (high - low) / min(self._stretches, 6) or (self._whole and doubt <= 1):
            return None
        asked = np.linspace(0, 1, self._stretches + 1)
        if self._stretches > 12:
            asked = np.unique([*asked, levels[0] / 2, levels[0], levels[-1], (1 + levels[-1]) / 2])
        inner = _round_edges(known.quantiles(asked), max((high - low) * _FINEST, 1 if self._whole else _TINY))
        first, last = known.edges[[0, -1]]
        zero = [0, _TINY] if not self._whole and known.counts[known.edges[1:] == _TINY].any() else []
        points = [first, *inner[(inner > first) & (inner < last)], *zero, last]
        edges = np.unique([float(f"{p:.{EDGE_DIGITS}g}") + 0.0 for p in (np.ceil(points) if self._whole else points)])
        return edges if len(edges) > 2 and not np.array_equal(edges, known.edges) else None
