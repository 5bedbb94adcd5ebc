"""The measures that come from binned probabilities: ROC, its area, calibration and the Brier score."""

import math
from statistics import NormalDist

import numpy as np

from rulemesh.contents.evaluation import CalibrationPoint, Estimate
from rulemesh.fuzzy.columns import Floats
from rulemesh.learners.scoring.intervals import Noise, mean_of, score_interval, share_of
from rulemesh.learners.scoring.tallies import Curve, scatter

ROC_POINTS = 201
CALIBRATION_BANDS = 10
_FEWEST_IN_POINT = 10
_MOST_UNDONE = 3
"""Undoing more smear would magnify chance, and could flatter a model. The rest only widens the interval."""


def area(curve: Curve, noise: Noise) -> Estimate:
    """The chance that a row of the class outranks another row, with half for a tie.

    Negative counts stay as they are, since raising them to 0 would invent errors. The variance is Hanley and McNeil's,
    in Newcombe's form, which treats both classes alike.
    """
    inside, outside = float(curve.inside.sum()), float(curve.outside.sum())
    outranks = (curve.outside.cumsum() - curve.outside / 2) / outside
    outranked = 1 - (curve.inside.cumsum() - curve.inside / 2) / inside
    grouped = float(np.clip(curve.inside @ outranks / inside, 0, 1))
    auc = _unsmeared(grouped, min(curve.smear, _MOST_UNDONE))
    leeway = 2 * abs(_unsmeared(grouped, curve.smear) - grouped)
    unordered = _unordered(curve) / (inside * outside) ** 2 if noise.blur else 0

    def sampling(true: float) -> float:
        shared = ((inside + outside) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        return (1 + curve.smear) * true * (1 - true) * (1 + shared) / (inside * outside) + unordered

    slopes = np.hstack([(outranks - grouped) / inside, (outranked - grouped) / outside])
    return score_interval(auc, inside + outside, sampling, slopes, noise, leeway)


def _unsmeared(auc: float, smear: float) -> float:
    """Grouping draws the two classes' scores together. This sets them apart again, as if they were normal.

    It multiplies the distance that was measured, so a model that tells nothing gains nothing.
    """
    normal = NormalDist()
    return normal.cdf(normal.inv_cdf(auc) * math.sqrt(1 + smear)) if smear and 0 < auc < 1 else auc


def _unordered(curve: Curve) -> float:
    """Mann and Whitney's variance of the number of pairs that are in order, among rows that share a bin."""
    inside, outside = np.maximum(curve.inside, 0), np.maximum(curve.outside, 0)
    return float((inside * outside) @ (inside + outside + 1)) / 12


def brier(curve: Curve, noise: Noise) -> Estimate:
    """Within a group, the class is taken to follow the probability as closely as it does between the bins."""
    rows = np.maximum(curve.inside + curve.outside, 0)
    between = scatter(curve.predicted, rows)
    within, slope = 0.0, 0.0
    if between:
        within = curve.smear * between / rows.sum()
        centred = curve.predicted - np.average(curve.predicted, weights=rows)
        slope = float(np.clip(centred @ curve.inside / between, 0, 1))
    losses = np.hstack([(1 - curve.predicted) ** 2, curve.predicted**2]) + within * (1 - 2 * slope)
    return mean_of(losses, np.hstack([curve.inside, curve.outside]), noise, leeway=2 * within)


def roc(curve: Curve, noise: Noise) -> tuple[tuple[float, float], ...]:
    rates = [np.hstack([0, counts[::-1].cumsum() / counts.sum()]) for counts in (curve.outside, curve.inside)]
    points = np.maximum.accumulate(np.clip(rates, 0, 1), axis=1).T
    return roc_points(resampled(points) if len(points) > ROC_POINTS else points, noise.digits)


def resampled(points: Floats) -> Floats:
    """A ROC curve at even steps along its length, which upright stretches have too."""
    steps, along = np.linspace(0, 2, ROC_POINTS), points.sum(axis=1)
    return np.column_stack([np.interp(steps, along, rate) for rate in points.T])


def roc_points(points: Floats, digits: int) -> tuple[tuple[float, float], ...]:
    return tuple(dict.fromkeys((x, y) for x, y in points.round(digits).tolist()))


def band_of(predicted: Floats) -> Floats:
    bands: Floats = np.minimum(np.floor(predicted * CALIBRATION_BANDS), CALIBRATION_BANDS - 1)
    return bands


def calibration(curve: Curve, noise: Noise) -> tuple[CalibrationPoint, ...]:
    """A point for each tenth of the probabilities. A tenth with few rows joins the next."""
    bands, rows = band_of(curve.predicted), curve.inside + curve.outside
    fewest = max(_FEWEST_IN_POINT, noise.cohort)
    points, first = [], 0
    for band in range(CALIBRATION_BANDS):
        taken = (bands >= first) & (bands <= band)
        if rows[taken].sum() >= fewest and (band == CALIBRATION_BANDS - 1 or rows[bands > band].sum() >= fewest):
            predicted = np.average(curve.predicted[taken], weights=np.maximum(rows[taken], 0))
            observed = share_of(curve.inside[taken].sum(), curve.outside[taken].sum(), noise)
            points.append(CalibrationPoint(predicted=round(float(predicted), noise.digits), observed=observed))
            first = band + 1
    return tuple(points)
