"""The list of conditions that every party derives from the vocabulary, so that a rule travels as a few numbers."""

from collections.abc import Iterator

from rulemesh.fuzzy.rules import Condition
from rulemesh.fuzzy.terms import LEVELS, Category, Presence, Term, Trapezoid, run_of
from rulemesh.fuzzy.vocabulary import CategoryVariable, Variable, Vocabulary


def list_conditions(vocabulary: Vocabulary) -> list[Condition]:
    return [Condition(variable=v.name, term=term) for v in vocabulary.variables for term in _terms(v)]


def _terms(variable: Variable) -> Iterator[Term]:
    if variable.sometimes_missing:
        yield from (Presence(known=True), Presence(known=False))
    if isinstance(variable, CategoryVariable):
        yield from (Category(category=name) for name in variable.categories)
        if len(variable.categories) > 2:
            yield from (Category(category=name, negated=True) for name in variable.categories)
    elif variable.terms:
        yield from variable.terms
    elif variable.anchors:
        yield from _anchored(variable.anchors)


def _anchored(anchors: tuple[float, ...]) -> Iterator[Term]:
    top = len(anchors) - 1
    words = LEVELS.get(len(anchors)) or tuple(f"level {place + 1}" for place in range(len(anchors)))
    for first in range(top + 1):
        for last in range(first, top + 1):
            if first == last:
                yield run_of(anchors, first, last, words[first])
            elif first > 0 and last < top:
                yield run_of(anchors, first, last, f"{words[first]} to {words[last]}")
            elif last - first < top:
                yield run_of(anchors, first, last, f"at least {words[first]}" if first else f"at most {words[last]}")
            if last - first > 1:
                stretch = anchors[first], anchors[last]
                yield Trapezoid(name=f"nearer {words[last]} than {words[first]}", rise=stretch)
                yield Trapezoid(name=f"nearer {words[first]} than {words[last]}", fall=stretch)
