"""Which rules to keep, and their weights, where the fit is a quadratic function of the weights."""

import numpy as np

from rulemesh.fuzzy.columns import Flags, Floats


class Quadratic:
    """The function `pull · w - w · stiffness · w / 2`, at its maximum over the weights that are `chosen`.

    It is kept as a swept matrix, from which the worth of every addition, removal and swap can be read off.
    """

    def __init__(self, stiffness: Floats, pull: Floats, chosen: int) -> None:
        """The first `chosen` weights start as chosen."""
        table = np.column_stack([stiffness, pull])
        inverse = np.linalg.inv(stiffness[:chosen, :chosen])
        solved = inverse @ table[:chosen, chosen:]
        table[chosen:, chosen:] -= stiffness[chosen:, :chosen] @ solved
        table[:chosen, :chosen], table[:chosen, chosen:], table[chosen:, :chosen] = -inverse, solved, solved[:, :-1].T
        self._table = table
        self.chosen: Flags = np.arange(len(pull)) < chosen

    @property
    def weights(self) -> Floats:
        return np.where(self.chosen, self._table[:, -1], 0)

    def toggle(self, place: int) -> None:
        table = self._table
        row = table[place].copy()
        scaled = row / row[place]
        table -= row[:-1, None] * scaled
        table[place] = -scaled if self.chosen[place] else scaled
        table[:, place] = table[place, :-1]
        table[place, place] = -1 / row[place]
        self.chosen[place] = not self.chosen[place]

    def select(self, prices: Floats, fixed: int, most: int, moves: int) -> float:
        """Add, drop and swap while that gains more than the `prices`. Returns the net gain."""
        gained = 0.0
        allowed = np.ones(len(prices), bool)
        allowed[:fixed] = False
        while True:
            pull, pivot = self._table[:, -1], np.abs(self._table.diagonal())
            worth = pull * np.abs(pull) / (2 * pivot) - prices
            inside, outside = np.flatnonzero(allowed & self.chosen), np.flatnonzero(allowed & ~self.chosen)
            if len(inside) and worth[weakest := inside[worth[inside].argmin()]] < 0:
                self.toggle(weakest)
                allowed[weakest] = False
                continue
            if not moves or not len(outside):
                return gained
            link = self._table[inside][:, outside]
            freed = pull[outside] + link * (pull / pivot)[inside, None]
            swaps = freed * np.abs(freed) / (2 * (pivot[outside] + link**2 / pivot[inside, None]))
            swaps -= prices[outside] + worth[inside, None] + 0.2
            gains = np.vstack([swaps, worth[outside] if len(inside) < most else np.zeros(len(outside))])
            out, new = divmod(int(gains.argmax()), len(outside))
            if gains[out, new] <= 0:
                return gained
            gained += gains[out, new]
            moves -= 1
            self.toggle(outside[new])
            if out < len(inside):
                self.toggle(inside[out])
                allowed[inside[out]] = False
