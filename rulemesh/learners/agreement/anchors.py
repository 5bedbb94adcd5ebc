"""Anchors from summed counts between round numbers, narrowed in a few steps."""

import numpy as np

from rulemesh.contents.agreement import EDGE_DIGITS
from rulemesh.fuzzy.columns import Floats
from rulemesh.fuzzy.vocabulary import round_to

_TINY = 1e-12
_POWERS = [float(f"1e{power}") for power in range(-12, 19)]
_LADDER = np.array([*(-power for power in reversed(_POWERS)), 0.0, *_POWERS])
"""Powers of ten. The stretch from 0 to the least of them holds the exact zeros."""
_LEVELS = np.linspace(0.03, 0.97, 5)
_EVENNESS = 0.3
"""How far anchors are drawn from the quantiles towards even spacing, which keeps them apart in a skewed variable."""
_FINEST = 1 / 400
"""Of a variable's range: no stretch is narrower."""


def _round_edges(points: Floats, least: float) -> Floats:
    """Each point rounded about as coarsely as its distance to its neighbours allows."""
    gaps = np.diff(points)
    room = np.maximum(np.minimum(np.append(gaps, gaps[-1]), np.append(gaps[0], gaps)), least)
    powers = np.floor(np.log10(room))
    steps = 10**powers * np.where(room >= 5 * 10**powers, 5, np.where(room >= 2 * 10**powers, 2, 1))
    rounded: Floats = np.rint(points / steps) * steps
    return rounded


class Spread:
    """What is known of where one variable's values lie, and which edges to ask about next."""

    def __init__(self, whole: bool, stretches: int) -> None:
        self.edges: Floats | None = _LADDER
        """None once there is no more to ask."""
        self._whole, self._stretches = whole, stretches
        self._known: tuple[Floats, Floats] | None = None

    def learn(self, counts: Floats) -> None:
        assert self.edges is not None
        counts = np.maximum(counts, 0)
        filled = np.flatnonzero(counts)
        if self._known is None and not len(filled):
            self.edges = self.edges[::2] if len(self.edges) > 20 else None
        elif self._known is not None and counts.sum() < self._known[1].sum() / 2:
            self.edges = None  # the stretches have become too thin for the sites to show
        else:
            first = self._known is None
            self._known = self.edges[filled[0] : filled[-1] + 2], counts[filled[0] : filled[-1] + 1]
            self.edges = self._narrowed(*self._known, first)

    def anchors(self) -> tuple[float, ...]:
        """Empty if the variable has no two values that can be shown."""
        if self._known is None:
            return ()
        edges, counts = self._known
        points = self._are_points(edges)
        filled = counts > 0
        if points[filled].all() and filled.sum() <= len(_LEVELS):
            anchors = [float(edge) for edge in edges[:-1][filled]]
        else:
            quantiles = self._quantiles(_LEVELS)
            if quantiles[-1] - quantiles[0] <= _FINEST * (edges[-1] - edges[0]):
                quantiles[[0, -1]] = self._quantiles(np.array([0.0, 1.0]))
            blend = (1 - _EVENNESS) * quantiles + _EVENNESS * np.linspace(quantiles[0], quantiles[-1], len(_LEVELS))
            resolution = max(np.diff(blend).min() / 2, 1 if self._whole else _TINY)
            anchors = sorted({round_to(anchor, resolution) for anchor in blend})
        return tuple(anchors) if len(anchors) > 1 else ()

    def _are_points(self, edges: Floats) -> np.ndarray:
        """Stretches that can hold only the value at their lower edge."""
        return np.diff(edges) <= (1 if self._whole else _TINY)

    def _quantiles(self, levels: Floats) -> Floats:
        assert self._known is not None
        edges, counts = self._known
        shares = np.cumsum(counts) / counts.sum()
        place = np.minimum(np.searchsorted(shares, levels), len(counts) - 1)
        within = 1 - (shares[place] - levels) * counts.sum() / counts[place]
        widths = np.where(self._are_points(edges), 0, np.diff(edges) - self._whole)
        quantiles: Floats = edges[place] + within * widths[place]
        return quantiles

    def _narrowed(self, edges: Floats, counts: Floats, first: bool) -> Floats | None:
        least = max((edges[-1] - edges[0]) * _FINEST, 1 if self._whole else _TINY)
        wide = np.diff(edges) > (1 if self._whole and least < 2 else 2 * least)
        if not wide[counts > 0].any() or (not first and counts[wide].max() <= 2.5 * counts.sum() / self._stretches):
            return None
        inner = _round_edges(self._quantiles(np.linspace(0, 1, self._stretches + 1)), least)[1:-1]
        zero = [0, _TINY] if counts[edges[:-1] == 0].any() and _TINY in edges and not self._whole else []
        points = [edges[0], *inner[(inner > edges[0]) & (inner < edges[-1])], *zero, edges[-1]]
        if self._whole:
            points = np.ceil(points).tolist()
        narrowed = np.unique([float(f"{point:.{EDGE_DIGITS}g}") + 0.0 for point in points])
        return narrowed if len(narrowed) > 2 and not np.array_equal(narrowed, edges) else None
