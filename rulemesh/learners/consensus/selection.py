"""Which rules to keep, and their weights, where the fit is a quadratic function of the weights."""

import numpy as np

from rulemesh.fuzzy.columns import Flags, Floats

LONGEST_STEP = 12.0
_HEAVY, _USUAL = 4.0, 2.0


def softened(ridges: Floats, weights: Floats) -> Floats:
    """Past a heavy weight the pull towards 0 stops growing, so that a rule that is always right can say so."""
    return ridges / np.sqrt(1 + (np.where(weights, weights, _USUAL) / _HEAVY) ** 2)


class Quadratic:
    """The fit near some weights, less a ridge, at its maximum over the entries that are `chosen`.

    It is kept as a swept matrix, from which the worth of every addition, removal and swap can be read off.
    With two classes a weight may be negative, since that is a vote for the other class.
    """

    def __init__(
        self,
        slopes: Floats,
        curvature: Floats,
        weights: Floats,
        ridges: Floats,
        classes: int,
        step: float = LONGEST_STEP,
    ) -> None:
        """The entries that have `weights` start as chosen, and the first `classes` of them stay so."""
        chosen, size = len(weights), len(slopes)
        weights = np.append(weights, np.zeros(size - chosen))
        ridges = softened(ridges, weights)
        # Where the vote is sure and wrong there is slope without curvature, and Newton's step would be endless.
        damping = np.abs(slopes - ridges * weights) / step
        table = np.column_stack(
            [curvature + np.diag(damping + ridges), slopes + curvature @ weights + damping * weights]
        )
        inverse = np.linalg.inv(table[:chosen, :chosen])
        solved = inverse @ table[:chosen, chosen:]
        table[chosen:, chosen:] -= table[chosen:, :chosen] @ solved
        table[:chosen, :chosen], table[:chosen, chosen:], table[chosen:, :chosen] = -inverse, solved, solved[:, :-1].T
        self._table, self._classes, self._start = table, classes, weights
        self.chosen: Flags = np.arange(size) < chosen

    @property
    def weights(self) -> Floats:
        return np.where(self.chosen, self._table[:, -1], 0)

    @property
    def change(self) -> Floats:
        return self.weights - self._start

    def worth(self) -> Floats:
        """What the fit loses by dropping each chosen entry, or gains by adding each other one, after a refit."""
        return self._gain(self._table[:, -1], np.abs(self._table.diagonal()))

    def toggle(self, place: int) -> None:
        table = self._table
        row = table[place].copy()
        scaled = row / row[place]
        table -= row[:-1, None] * scaled
        table[place] = -scaled if self.chosen[place] else scaled
        table[:, place] = table[place, :-1]
        table[place, place] = -1 / row[place]
        self.chosen[place] = not self.chosen[place]

    def select(self, prices: Floats, most: int, additions: int, margin: float) -> float:
        """Add, drop and swap while that gains more than the `prices`, and a swap `margin` more. Returns the gain."""
        gained = 0.0
        free = np.arange(len(prices)) >= self._classes
        while True:
            net = self.worth() - prices
            inside, outside = (free & self.chosen).nonzero()[0], (free & ~self.chosen).nonzero()[0]
            if len(inside) and net[weakest := inside[net[inside].argmin()]] < 0:
                self.toggle(weakest)
                free[weakest] = False
                continue
            if not len(outside):
                return gained
            swaps = self._worth_instead(inside, outside) - (prices[outside] + margin) - net[inside, None]
            gains = np.vstack([swaps, net[outside] * (additions > 0 and len(inside) < most)])
            old, new = divmod(int(gains.argmax()), len(outside))
            if not gains[old, new] > 0:
                return gained
            gained += float(gains[old, new])
            self.toggle(outside[new])
            if old < len(inside):
                self.toggle(inside[old])
                free[inside[old]] = False
            else:
                additions -= 1

    def _worth_instead(self, inside: np.ndarray, outside: np.ndarray) -> Floats:
        """What each entry outside would gain once each one inside was dropped."""
        pull, pivot = self._table[:, -1], np.abs(self._table.diagonal())
        link = self._table[inside][:, outside]
        share = link / pivot[inside, None]
        return self._gain(pull[outside] + share * pull[inside, None], pivot[outside] + share * link)

    def _gain(self, pull: Floats, pivot: Floats) -> Floats:
        gain: Floats = pull * (pull if self._classes == 2 else np.abs(pull)) / (2 * pivot)
        return gain
