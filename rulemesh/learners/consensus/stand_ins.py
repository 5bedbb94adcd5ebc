"""Invented rows that stand in, during a site's search, for the classes that it is short of.

A site with one class has nothing to tell its rows from. So it sets them against copies in which some values are
redrawn from the vocabulary, and finds what is typical of its own. These rows enter no figure and no cohort: a rule
found with their help is only a guess, until all sites have scored it on real rows.
"""

import numpy as np

from rulemesh.fuzzy.columns import Floats, Ints
from rulemesh.fuzzy.vocabulary import CategoryVariable, Variable, Vocabulary
from rulemesh.learners.consensus.standing import Standing, Vote

_ONE_SIDED = 0.3
_REDRAWN = 0.4
_STRENGTH = 0.7
_LEAST_ROWS, _MOST_ROWS = 300, 1000


def shortfall(labels: Ints, class_shares: tuple[float, ...]) -> Floats | None:
    """The rows of each class that a site lacks to be like all sites together; None if it has a fair mix."""
    if not class_shares:
        return None
    shares = np.maximum(class_shares, 0.005)
    held = np.bincount(labels, minlength=len(shares)) / shares
    second, first = np.sort(held)[-2:]
    lacking: Floats = (first - held) * shares
    return lacking if second < _ONE_SIDED * first else None


def with_stand_ins(
    real: Standing, vote: Vote, vocabulary: Vocabulary, lacking: Floats, generator: np.random.Generator
) -> Standing:
    """Each stand-in counts towards each lacking class as far as the vote believes it to be of that class."""
    count = int(np.clip(2 * len(real), _LEAST_ROWS, _MOST_ROWS))
    values = real.values[:, generator.integers(len(real), size=count)]
    redrawn = (generator.random(values.shape) < _REDRAWN) & ~np.isnan(values)
    drawn = list(map(_drawn, vocabulary.variables, generator.random(values.shape)))
    values = np.where(redrawn, np.array(drawn, np.float32), values)
    firing = vote.firing(values)
    shares = vote.shares(firing)
    lacking = _STRENGTH * lacking * (vote.survey.emphasis or 1)
    members = (shares * (lacking / (shares.sum(axis=1) + 1e-3))[:, None]).astype(np.float32)
    counts = members.sum(axis=0)
    return Standing(
        real.consequents,
        np.hstack([real.values, values]),
        np.append(real.labels, np.full(count, -1)),
        np.hstack([real.firing, firing]),
        np.hstack([real.shares, shares]),
        np.hstack([real.residuals, members - shares * counts]),
        np.hstack([real.counts, counts]),
    )


def _drawn(variable: Variable, uniform: Floats) -> Floats:
    """Anchors lie near evenly spaced quantiles."""
    if isinstance(variable, CategoryVariable):
        return np.floor(uniform * len(variable.categories))
    anchors = variable.anchors or variable.span
    return np.interp(uniform, np.linspace(0.03, 0.97, len(anchors)), anchors)
