"""What the mediator makes of figures that the guard has blurred."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rulemesh.contents.task import Limits
from rulemesh.fuzzy.columns import Flags, Floats, Ints
from rulemesh.learners.consensus.figures import Figures

_CAUTION = 0.45
"""The share of a slope's noise that is added to its curvature, so that blur cannot drive two like rules apart."""
_DRIFT = 0.045
"""How fast a forecast goes stale with the length of the step."""


class Forecast(NamedTuple):
    """The slopes to expect after a step. Weighing them against the next measured ones spares asking twice."""

    slopes: Floats
    noise: Floats

    @classmethod
    def after(cls, step: Floats, figures: Figures, noise: Floats) -> "Forecast":
        change = figures.curvature @ step
        return cls(figures.slopes - change, noise + _DRIFT * figures.curvature.diagonal() * (step @ change))

    def of(self, kept: Flags, signs: Ints) -> "Forecast":
        return Forecast((self.slopes * signs)[kept], self.noise[kept])


def steadied(figures: Figures, limits: Sequence[Limits], forecast: Forecast | None) -> tuple[Figures, Floats]:
    """Figures that are safe to take a Newton step on, and the variance that the blur leaves in each slope."""
    blur = max(own.blur for own in limits)
    if not blur and all(own.cohort == 1 for own in limits):
        return figures, np.zeros(len(figures.slopes))
    values, vectors = np.linalg.eigh(figures.curvature)
    curvature = (vectors * np.abs(values)) @ vectors.T  # true curvature is never negative
    slopes, noise = figures.slopes.copy(), blur**2 * (curvature.diagonal() + len(limits) / 4)
    if forecast is not None:
        old = slice(len(forecast.slopes))
        trust = forecast.noise / (forecast.noise + noise[old])
        slopes[old] = forecast.slopes + trust * (slopes[old] - forecast.slopes)
        noise[old] *= trust
    return Figures(slopes, curvature + np.diag(_CAUTION * noise), figures.entropy), noise
