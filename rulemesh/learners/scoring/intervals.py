"""Estimates with 95% intervals that allow for sampling and for the guard's blur."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rulemesh.contents.evaluation import Estimate
from rulemesh.fuzzy.columns import Floats

_Z = 1.959964
_HALVINGS = 24


@dataclass(frozen=True)
class Noise:
    """What the guard did to some counts. The defaults describe exact ones."""

    blur: float = 0
    sites: int = 1
    """How many sites' figures were added up."""
    cohort: int = 1
    """A measure of fewer rows is withheld."""

    def rounded_rows(self, rows: float) -> int:
        return round(float(f"{rows:.2g}") if self.blur else rows)

    @property
    def digits(self) -> int:
        return 3 if self.blur else 4

    def suffices(self, rows: float) -> bool:
        return rows > self.cohort - 0.5


def mean_of(values: Floats, counts: Floats, noise: Noise, leeway: float = 0) -> Estimate:
    """The mean of values from 0 to 1, with Wilson's interval. That is cautious unless the values are all 0 or 1."""
    rows = max(float(counts.sum()), 1e-9)
    mean = float(values @ counts) / rows
    return score_interval(mean, rows, lambda true: true * (1 - true) / rows, (values - mean) / rows, noise, leeway)


def share_of(hits: float, misses: float, noise: Noise, evened: float = 0) -> Estimate:
    """Filled-up groups may have added up to `evened` rows to both counts, or taken as many from both."""
    hits, misses, evened = max(hits, 0), max(misses, 0), max(evened, 0)
    lopsided = min(abs(hits - misses) / max(hits + misses - 2 * evened, 1), 1)
    leeway = lopsided * evened / max(hits + misses, 1)
    return mean_of(np.array([1.0, 0.0]), np.array([hits, misses]), noise, leeway)


def score_interval(
    value: float, rows: float, sampling: Callable[[float], float], slopes: Floats, noise: Noise, leeway: float
) -> Estimate:
    """All true values from which `value` lies within 1.96 standard errors. `leeway` adds to those in quadrature.

    `sampling` gives the variance at a true value, and `slopes` how the measure moves with each count. The blur gives a
    site's count a variance of blur² · (count + 1/4): the first part grows with sampling, and the second is a floor.
    """
    value = min(max(value, 0.0), 1.0)
    growth, floor = 1 + noise.blur**2, noise.blur**2 * noise.sites / 4 * float(slopes @ slopes)

    def limit(inside: float, outside: float) -> float:
        for _ in range(_HALVINGS):
            middle = (inside + outside) / 2
            plausible = (middle - value) ** 2 <= _Z**2 * (growth * sampling(middle) + floor) + leeway**2
            inside, outside = (middle, outside) if plausible else (inside, middle)
        return inside

    return _rounded(value, limit(value, 0), limit(value, 1), leeway, noise.rounded_rows(rows), noise.digits)


def average(estimates: Sequence[Estimate], by_rows: bool) -> Estimate:
    """The mean of independent estimates.

    Half-widths add up as standard errors do. An interval's lean towards one half shrinks faster, as a variance does.
    The same sites are grouped in much the same way each time, so the leeway does not shrink.
    """
    value, low, high, leeway, rows = np.array([(e.value, e.low, e.high, e.leeway, e.rows) for e in estimates]).T
    weights = np.maximum(rows, 1) if by_rows else np.ones(len(rows))
    weights /= weights.sum()
    mean = float(weights @ value)
    chance = np.sqrt(np.maximum(((high - low) / 2) ** 2 - leeway**2, 0))
    reach = math.hypot(*weights * chance, weights @ leeway)
    centre = mean + weights**2 @ ((high + low) / 2 - value)
    return _rounded(mean, centre - reach, centre + reach, weights @ leeway, int(rows.sum()), 4)


def _rounded(value: float, low: float, high: float, leeway: float, rows: int, digits: int) -> Estimate:
    value, low, high, leeway = (round(min(max(float(share), 0), 1), digits) for share in (value, low, high, leeway))
    return Estimate(value=value, low=low, high=high, rows=rows, leeway=leeway)
