"""The list of conditions that every party derives from the vocabulary, so that a rule travels as a few numbers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from rulemesh.contents.answers import Candidate
from rulemesh.fuzzy.columns import Floats, Ints
from rulemesh.fuzzy.logics import Logic, conjoin
from rulemesh.fuzzy.memberships import OPEN_FALL, OPEN_RISE, Memberships, padded
from rulemesh.fuzzy.rules import Condition
from rulemesh.fuzzy.terms import Category, Presence, Term
from rulemesh.fuzzy.vocabulary import CategoryVariable, NumberVariable, Variable, Vocabulary
from rulemesh.learners.consensus.shapes import shapes

Places = tuple[int, ...]
"""A rule's conditions, as places in a `ConditionList`."""

RIDGE = 0.017
"""How hard a weight is pulled towards 0, for each unit of steepness in its rule's conditions."""
_DEFAULT_RIDGE = 0.01
_LISTED_STEEPNESS = 4.0
_LISTED_PRICE, _NEGATION_PRICE, _PRESENCE_PRICE = 0.8, 1.5, 1.0


class Family:
    """The variables that have the same number of anchors. Each has one term for each of `shapes`."""

    def __init__(self, start: int, variables: list[int], anchors: list[tuple[float, ...]]) -> None:
        self.variables, self.anchors = np.array(variables), np.array(anchors)
        self.shapes = shapes(len(anchors[0]))
        self.places = slice(start, start + len(variables) * len(self.shapes))

    def corners(self) -> Floats:
        count = self.anchors.shape[1]
        points = np.hstack([self.anchors, np.tile([*OPEN_RISE, *OPEN_FALL], (len(self.anchors), 1))])
        at = [(*(s.rise or (count, count + 1)), *(s.fall or (count + 2, count + 3))) for s in self.shapes]
        return points[:, at].reshape(-1, 4).T


class ConditionList:
    """Conditions that are `listed` one by one, then the families' terms, which are spelt out only when asked for."""

    def __init__(self, vocabulary: Vocabulary, only: Sequence[Condition] | None = None) -> None:
        self.vocabulary = vocabulary
        self.listed = list(_listed(vocabulary) if only is None else only)
        self.families = _families(vocabulary, len(self.listed)) if only is None else []
        self.memberships = Memberships(vocabulary, self.listed)
        self.prices = [_price(condition.term) for condition in self.listed]
        self.ridges = [RIDGE * _LISTED_STEEPNESS] * len(self.listed)
        for family in self.families:
            self.memberships.add_trapezoids(family.variables.repeat(len(family.shapes)), family.corners())
            self.prices += [shape.price for shape in family.shapes] * len(family.variables)
            self.ridges += [RIDGE * shape.steepness for shape in family.shapes] * len(family.variables)
        self._spelt = dict(enumerate(self.listed))

    def __len__(self) -> int:
        return len(self.prices)

    def __getitem__(self, place: int) -> Condition:
        if place not in self._spelt:
            family = self._family(place)
            member, shape = divmod(place - family.places.start, len(family.shapes))
            term = family.shapes[shape].on(family.anchors[member].tolist())
            self._spelt[place] = Condition(variable=self.vocabulary.variables[family.variables[member]].name, term=term)
        return self._spelt[place]

    @cached_property
    def variables(self) -> list[int]:
        """Each condition's variable, as its place in the vocabulary."""
        variables: list[int] = self.memberships.variables.tolist()
        return variables

    def either_way(self, place: int) -> int:
        """The same for two conditions of which one is true exactly as far as the other is false."""
        variable = self.vocabulary.variables[self.variables[place]]
        if place >= len(self.listed):
            family = self._family(place)
            shape = family.shapes[(place - family.places.start) % len(family.shapes)]
            return place - (shape.rise is None and not variable.sometimes_missing)  # it follows its rising twin
        term = self.listed[place].term
        if isinstance(term, Presence):
            return place - (not term.known)
        if isinstance(term, Category) and isinstance(variable, CategoryVariable) and not variable.sometimes_missing:
            count = len(variable.categories)
            return place - (variable.categories.index(term.category) if count == 2 else count * term.negated)
        return place

    def _family(self, place: int) -> Family:
        return next(family for family in self.families if place < family.places.stop)

    def price(self, rule: Places) -> float:
        return sum([self.prices[place] for place in rule])

    def ridge(self, rule: Places) -> float:
        return sum([self.ridges[place] for place in rule])

    def ridges_of(self, classes: int, rules: Sequence[Candidate], shrinkage: float) -> Floats:
        """For the defaults and then the rules."""
        return np.array([*[_DEFAULT_RIDGE] * classes, *(shrinkage * self.ridge(places) for _, places in rules)])

    def firing(self, rules: Sequence[Places], logic: Logic) -> "RuleFiring":
        return RuleFiring(self.memberships, rules, logic)


class RuleFiring:
    """Rules by rows, for any rows. A rule without conditions always fires."""

    def __init__(self, memberships: Memberships, rules: Sequence[Places], logic: Logic) -> None:
        at: dict[int, int] = {}
        self._table = padded([[at.setdefault(place, len(at)) for place in rule] or [0] for rule in rules])
        self._used: Ints = np.array([*at] or [0])
        self._bare = [index for index, rule in enumerate(rules) if not rule]
        self._memberships, self._logic = memberships, logic

    def __call__(self, values: Floats) -> Floats:
        if len(self._bare) == len(self._table):
            return np.ones((len(self._table), values.shape[1]), values.dtype)
        firing = conjoin(self._memberships(values, self._used), self._table, self._logic)
        firing[self._bare] = 1
        return firing


def _listed(vocabulary: Vocabulary) -> Iterator[Condition]:
    return (Condition(variable=v.name, term=term) for v in vocabulary.variables for term in _own_terms(v))


def _own_terms(variable: Variable) -> Iterator[Term]:
    if variable.sometimes_missing:
        yield from (Presence(known=True), Presence(known=False))
    if isinstance(variable, CategoryVariable):
        yield from (Category(category=name) for name in variable.categories)
        if len(variable.categories) > 2:
            yield from (Category(category=name, negated=True) for name in variable.categories)
    else:
        yield from variable.terms


def _price(term: Term) -> float:
    if isinstance(term, Presence):
        return _PRESENCE_PRICE
    return _NEGATION_PRICE if isinstance(term, Category) and term.negated else _LISTED_PRICE


def _families(vocabulary: Vocabulary, start: int) -> list[Family]:
    by_count: defaultdict[int, dict[int, tuple[float, ...]]] = defaultdict(dict)
    for place, variable in enumerate(vocabulary.variables):
        if isinstance(variable, NumberVariable) and variable.anchors and not variable.terms:
            by_count[len(variable.anchors)][place] = variable.anchors
    families = []
    for members in by_count.values():
        families.append(Family(start, list(members), list(members.values())))
        start = families[-1].places.stop
    return families
