"""Compensatory fuzzy logic (lógica difusa compensatoria), as in section 1.4 of the thesis.

Truth values lie from 0 to 1. Every operator takes numbers or arrays, and broadcasts as numpy does.

>>> conjunction(0.9, 0.4).round(2)  # the true part makes up for some of the other
np.float64(0.6)
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rulemesh.errors import InputError

Truth: TypeAlias = np.float64 | NDArray[np.float64]


def negation(x: ArrayLike) -> Truth:
    """n(x) = 1 - x"""
    return 1 - _truths(x)


def conjunction(*values: ArrayLike) -> Truth:
    """c(x1, ..., xn) = (x1 · ... · xn)^(1/n). It is not associative, so give all the parts in one call."""
    return for_all(_stacked(values), axis=0)


def disjunction(*values: ArrayLike) -> Truth:
    """d(x1, ..., xn) = 1 - ((1 - x1) · ... · (1 - xn))^(1/n)"""
    return exists(_stacked(values), axis=0)


def order(x: ArrayLike, y: ArrayLike) -> Truth:
    """o(x, y) = (x - y) / 2 + 1/2: how true it is that x is truer than y. At 0.5 they are equally true."""
    return (_truths(x) - _truths(y)) / 2 + 0.5


def implication(x: ArrayLike, y: ArrayLike) -> Truth:
    """i1(x, y) = d(n(x), y): not x, or y."""
    return disjunction(negation(x), y)


def zadeh_implication(x: ArrayLike, y: ArrayLike) -> Truth:
    """i2(x, y) = d(n(x), c(x, y)): not x, or both."""
    return disjunction(negation(x), conjunction(x, y))


def equivalence(x: ArrayLike, y: ArrayLike, implies: Callable[[ArrayLike, ArrayLike], Truth] = implication) -> Truth:
    """e(x, y) = c(i(x, y), i(y, x)), with either implication."""
    return conjunction(implies(x, y), implies(y, x))


def for_all(values: ArrayLike, axis: int | None = None) -> Truth:
    """The conjunction of all the values, or of those along an axis.

    It is a mean of logarithms, because the product of a few thousand truth values underflows to 0.
    """
    truths = _some(values)
    with np.errstate(divide="ignore"):
        return _between(np.exp(np.log(truths).mean(axis=axis)), truths, axis)


def exists(values: ArrayLike, axis: int | None = None) -> Truth:
    """The disjunction of all the values, or of those along an axis.

    The thesis's equation 1.16 gives 0 as soon as one value is 0, which contradicts its own disjunction and De
    Morgan's laws (axiom 7). The special case is the mirror image of the veto: one value of 1 makes the whole 1.
    """
    truths = _some(values)
    with np.errstate(divide="ignore"):
        return _between(-np.expm1(np.log1p(-truths).mean(axis=axis)), truths, axis)


def _between(mean: Any, truths: NDArray[np.float64], axis: int | None) -> Truth:
    """Rounding must not carry a mean past its parts (axiom 1)."""
    within: Truth = np.clip(mean, truths.min(axis=axis), truths.max(axis=axis)) + 0.0
    return within


def _truths(values: ArrayLike) -> NDArray[np.float64]:
    truths = np.asarray(values, np.float64)
    if not ((truths >= 0) & (truths <= 1)).all():
        raise InputError("A truth value must lie from 0 to 1, and cannot be missing.")
    return truths


def _some(values: ArrayLike) -> NDArray[np.float64]:
    truths = _truths(values)
    if not truths.size:
        raise InputError("A conjunction, disjunction or quantifier needs at least one truth value.")
    return truths


def _stacked(values: tuple[ArrayLike, ...]) -> NDArray[Any]:
    return np.array(np.broadcast_arrays(*values))
