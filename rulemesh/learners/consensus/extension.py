"""The best further condition for many rules at once, from one matrix product.

Every term of an anchored variable is a straight line between one anchor and the next. So it is a sum of a few steps,
and sums over rows are needed only for the steps: five for a variable, in place of 29 terms.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from rulemesh.fuzzy.columns import Floats, Ints
from rulemesh.fuzzy.logics import Logic
from rulemesh.fuzzy.memberships import unit_clip
from rulemesh.fuzzy.terms import Presence
from rulemesh.learners.consensus.conditions import ConditionList, Family, Places

BARRED = 1e9
"""The price of a condition that may not be used."""
LEAST_DOUBT = 0.1
_NEARLY_ALL = 0.9


class Steps:
    """The steps of a list of conditions. A listed condition is a step of its own."""

    def __init__(self, conditions: ConditionList) -> None:
        self.conditions = conditions
        heights = [_heights(conditions, family) for family in conditions.families]
        self._terms = {power: [np.diff(h**power, axis=1, prepend=np.float32(0)) for h in heights] for power in (1, 2)}
        self._ends = np.cumsum([len(conditions.listed), *(f.anchors.size for f in conditions.families)]).tolist()
        self._prices, self.ridges = np.array(conditions.prices, np.float32), np.array(conditions.ridges, np.float32)
        self._gappy = np.array([v.sometimes_missing for v in conditions.vocabulary.variables])[conditions.variables]
        self._gappy[: len(conditions.listed)] &= np.array(
            [not isinstance(condition.term, Presence) for condition in conditions.listed], bool
        )

    def of(self, values: Floats) -> Floats:
        """Steps by rows. A variable's first step is 1 wherever its value is known."""
        steps = np.empty((self._ends[-1], values.shape[1]), np.float32)
        steps[: self._ends[0]] = self.conditions.memberships(values, slice(self._ends[0]))
        for family, start, end in zip(self.conditions.families, self._ends, self._ends[1:], strict=False):
            x, own = values[family.variables], steps[start:end].reshape(*family.anchors.shape, -1)
            own[:, 0] = ~np.isnan(x)
            with np.errstate(over="ignore"):
                np.subtract(x[:, None], family.anchors[:, :-1, None].astype(np.float32), out=own[:, 1:])
                own[:, 1:] /= np.diff(family.anchors)[:, :, None].astype(np.float32)
            unit_clip(own)
        return steps

    def terms(self, sums: Floats, power: int = 1) -> Iterator[Floats]:
        """From rules by steps to variables by rules by terms, for the listed conditions and then each family.

        A term's square is taken to be straight between anchors too, which errs towards a smaller gain.
        """
        if self._ends[0]:
            yield sums[:, : self._ends[0]].T[:, :, None]
        for terms, start, end in zip(self._terms[power], self._ends, self._ends[1:], strict=False):
            yield sums[:, start:end].reshape(len(sums), len(terms), -1).transpose(1, 0, 2) @ terms

    def prices(self, values: Floats, steps: Floats) -> Floats:
        """A term that nearly every known value satisfies would only say "is known", and mislead: it is barred."""
        if not self._gappy.any():
            return self._prices
        covered = np.concatenate([part.ravel() for part in self.terms(steps.sum(axis=1)[None])])
        known = np.count_nonzero(~np.isnan(values), axis=1)[self.conditions.memberships.variables]
        return np.where(self._gappy & (covered > _NEARLY_ALL * known), np.float32(BARRED), self._prices)


def _heights(conditions: ConditionList, family: Family) -> Floats:
    """Variables by anchors by terms: each term's membership at each anchor."""
    values = np.zeros((len(conditions.vocabulary.variables), family.anchors.shape[1]))
    values[family.variables] = family.anchors
    heights = conditions.memberships(values, family.places).reshape(len(family.variables), len(family.shapes), -1)
    return np.ascontiguousarray(heights.transpose(0, 2, 1), np.float32)


class Extender:
    """Finds further conditions on one set of rows. Gains are Newton's, after the class's default has adjusted too."""

    def __init__(self, steps: Steps, values: Floats, logic: Logic, thrift: float) -> None:
        """`thrift` is the share of the conditions' prices that is charged."""
        self.conditions, self.values, self._logic, self._thrift = steps.conditions, values, logic, thrift
        self._steps, self._of_rows = steps, steps.of(values)
        self._prices = steps.prices(values, self._of_rows) * np.float32(thrift)

    def price(self, rule: Places) -> float:
        return self._thrift * self.conditions.price(rule)

    def best(
        self, parents: Sequence[Places], residuals: Floats, doubt: Floats, reach: float, shrinkage: float
    ) -> tuple[Floats, Ints]:
        """Parents by choices: the gain less the price, and the place, of each variable's best term.

        Each listed condition is a choice of its own. `residuals` and `doubt` are parents by rows, and the gain
        allows for a weight of about `reach` at most.
        """
        conditions, count = self.conditions, len(parents)
        firing = conditions.firing(parents, self._logic)(self.values)
        weighted = np.empty((3, *firing.shape), np.float32)
        np.multiply(firing, residuals, out=weighted[0])
        np.multiply(firing, doubt, out=weighted[1])
        np.multiply(firing, weighted[1], out=weighted[2])
        sums = (self._of_rows @ weighted.reshape(3 * count, -1).T).T
        all_doubt = doubt.sum(axis=1, keepdims=True) + LEAST_DOUBT
        ridges = np.array([[conditions.ridge(parent)] for parent in parents], np.float32)
        gains, places, start = [], [], 0
        for first, squares in zip(self._steps.terms(sums[:-count]), self._steps.terms(sums[-count:], 2), strict=True):
            variables, _, terms = squares.shape
            own = slice(start, start + variables * terms)
            slope = np.maximum(first[:, :count], 0)
            spread = np.maximum(squares - first[:, count:] ** 2 / all_doubt, 0)
            spread += shrinkage * (ridges + self._steps.ridges[own].reshape(variables, 1, terms)) + slope / reach
            gain = slope * slope / (2 * spread) - self._prices[own].reshape(variables, 1, terms)
            best = gain.argmax(axis=2)
            gains.append(gain.reshape(-1, terms)[np.arange(best.size), best.ravel()].reshape(best.shape).T)
            places.append(best.T + np.arange(start, own.stop, terms))
            start = own.stop
        return self._for_parents(parents, np.hstack(gains), np.hstack(places))

    def _for_parents(self, parents: Sequence[Places], gains: Floats, places: Ints) -> tuple[Floats, Ints]:
        """A rule pays for its parent's conditions too, and names each variable once."""
        variables = self.conditions.variables
        used = np.zeros((len(parents), len(self.values)), bool)
        used[[at for at, rule in enumerate(parents) for _ in rule], [variables[p] for r in parents for p in r]] = True
        gains -= np.array([[self.price(parent)] for parent in parents], np.float32)
        gains[used[:, self.conditions.memberships.variables[places[0]]]] = -BARRED
        return gains, places
