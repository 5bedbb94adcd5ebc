"""How far each row satisfies each condition and each rule, on whole arrays."""

from collections.abc import Sequence

import numpy as np

from rulemesh.fuzzy.columns import Floats, Ints
from rulemesh.fuzzy.logics import conjoin
from rulemesh.fuzzy.rules import Condition, RuleSet
from rulemesh.fuzzy.terms import Category, Gaussian, Presence, Term, Trapezoid
from rulemesh.fuzzy.vocabulary import CategoryVariable, Variable, Vocabulary

_OPEN = (-np.inf, 0.0), (0.0, np.inf)
_CRISP = 1e-30
"""The width of a vertical edge: too small to matter, and safe to divide by."""


def _corners(term: Term, variable: Variable) -> tuple[float, ...]:
    """Every term starts out as a trapezoid over encoded values; a category is one without width."""
    if isinstance(term, Trapezoid):
        return (*(term.rise or _OPEN[0]), *(term.fall or _OPEN[1]))
    if isinstance(term, Category) and isinstance(variable, CategoryVariable):
        return (variable.categories.index(term.category),) * 4
    return (*_OPEN[0], *_OPEN[1])


class Memberships:
    """A list of conditions, laid out so that all are evaluated in a handful of array operations."""

    def __init__(self, vocabulary: Vocabulary, conditions: Sequence[Condition]) -> None:
        place = {variable.name: index for index, variable in enumerate(vocabulary.variables)}
        terms = [condition.term for condition in conditions]
        self.variables: Ints = np.array([place[condition.variable] for condition in conditions], np.intp)
        corners = [_corners(term, vocabulary.variables[at]) for term, at in zip(terms, self.variables, strict=True)]
        self._corners = np.array(corners, np.float64).reshape(-1, 4).T[:, :, None]
        self._negated = [at for at, term in enumerate(terms) if isinstance(term, Category) and term.negated]
        self._missing = [at for at, term in enumerate(terms) if isinstance(term, Presence) and not term.known]
        self._bells = [(at, term) for at, term in enumerate(terms) if isinstance(term, Gaussian)]

    def __call__(self, values: Floats) -> Floats:
        """Conditions by rows, in the precision of `values`, which `Vocabulary.encode` made."""
        x = values[self.variables]
        a, b, c, d = self._corners.astype(x.dtype, copy=False)
        with np.errstate(over="ignore"):
            degree: Floats = b - x
            degree /= np.maximum(b - a, _CRISP)
            beyond = x - c
            beyond /= np.maximum(d - c, _CRISP)
            np.maximum(degree, beyond, out=degree)
            np.maximum(degree, 0, out=degree)
            np.subtract(1, degree, out=degree)
            for at, bell in self._bells:
                degree[at] = np.exp(-0.5 * ((x[at] - bell.centre) / bell.spread) ** 2)
        np.fmax(degree, 0, out=degree)  # also turns the NaN of a missing value into 0
        if self._negated:
            degree[self._negated] = ~np.isnan(x[self._negated]) - degree[self._negated]
        if self._missing:
            degree[self._missing] = 1 - degree[self._missing]
        return degree


def padded(rules: Sequence[Sequence[int]]) -> Ints:
    """Lists of conditions' places as the table that `conjoin` takes."""
    width = max(map(len, rules), default=1)
    return np.array([[*rule, *[-1] * (width - len(rule))] for rule in rules], np.intp).reshape(-1, width)


class Firing:
    """How strongly each rule of a rule set fires: rules by rows."""

    def __init__(self, vocabulary: Vocabulary, rule_set: RuleSet) -> None:
        place: dict[Condition, int] = {}
        self._places = padded([[place.setdefault(c, len(place)) for c in rule.conditions] for rule in rule_set.rules])
        self._memberships = Memberships(vocabulary, list(place))
        self._logic = rule_set.logic

    def __call__(self, values: Floats) -> Floats:
        return conjoin(self._memberships(values), self._places, self._logic)
