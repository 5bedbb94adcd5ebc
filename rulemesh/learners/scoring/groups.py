"""Groups of rows that each rest on a cohort, chosen from the model's output and never from the rows' classes.

The guard answers for a small group as if it were empty. The small groups are those that the model is unsure about, so
that would hide its errors. Here a small group is filled up with its nearest rows instead, and no row is lost.
"""

from bisect import bisect_left

import numpy as np

from rulemesh.fuzzy.columns import Flags, Floats, Ints


def ascending(scores: Floats) -> Ints:
    """Ties are shuffled, because a table may be sorted by its class."""
    shuffled = np.random.default_rng(0).permutation(len(scores))
    return shuffled[np.argsort(scores[shuffled], kind="stable")]


def belonging(named: Flags, scores: Floats, cohort: int) -> Floats:
    """How far each row counts as named: 1 or 0, unless the named rows or the others are fewer than a cohort.

    Then those few and their nearest rows make up one cohort, and each of its rows counts for both sides, in
    proportion. The number of errors stays exact; only the side that an error falls on is evened out.
    Asking for that side would give a figure about the few, so the intervals allow for it instead.
    """
    if 2 * np.count_nonzero(named) > len(named):
        return 1 - belonging(~named, -scores, cohort)
    few = np.count_nonzero(named)
    if not 0 < few < cohort <= len(named):
        return named.astype(np.float64)
    nearest = ascending(np.where(named, -np.inf, -scores))[:cohort]
    shares = np.zeros(len(named))
    shares[nearest] = few / cohort
    return shares


def bin_edges(bins: int) -> Floats:
    """From 0 to 1, and closer together near the ends, where a good model puts most rows."""
    edges: Floats = np.sin(np.linspace(0, np.pi / 2, bins + 1)) ** 2
    return edges


def bin_of(scores: Floats, bins: int) -> Ints:
    return np.searchsorted(bin_edges(bins)[1:-1], scores, side="right")


def binned(scores: Floats, bins: int, cohort: int) -> Ints:
    """Each row's bin. The rows of a sparse bin go, with their nearest rows, to the bin of their mean score."""
    inner = bin_edges(bins)[1:-1]
    order = ascending(scores)
    cuts = [0, len(scores)]
    # Few rows allow few cuts, and those nearest to one half tell the classes apart best.
    for edge in np.searchsorted(scores[order], sorted(inner, key=lambda edge: abs(edge - 0.5))).tolist():
        at = bisect_left(cuts, edge)
        if cuts[at] != edge and cuts[at] - cuts[at - 1] >= 2 * cohort:
            cuts.insert(at, min(max(edge, cuts[at - 1] + cohort), cuts[at] - cohort))
    places = np.zeros(len(scores), np.intp)
    for group in np.split(order, cuts[1:-1]) if len(scores) else ():
        places[group] = bin_of(scores[group].mean(), bins)
    return places
