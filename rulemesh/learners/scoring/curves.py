"""The measures that come from binned probabilities: ROC, its area, calibration and the Brier score."""

import numpy as np

from rulemesh.contents.evaluation import CalibrationPoint, Estimate
from rulemesh.fuzzy.columns import Floats
from rulemesh.learners.scoring.intervals import Noise, mean_of, score_interval, share_of
from rulemesh.learners.scoring.tallies import Curve

ROC_POINTS = 201
CALIBRATION_BANDS = 10
_FEWEST_IN_POINT = 10


def area(curve: Curve, noise: Noise) -> Estimate:
    """The chance that a row of the class outranks another row, with half for a tie.

    Negative counts stay as they are, since raising them to 0 would invent errors. The variance is Hanley and McNeil's,
    in Newcombe's form, which treats both classes alike.
    """
    inside, outside = float(curve.inside.sum()), float(curve.outside.sum())
    outranks = (curve.outside.cumsum() - curve.outside / 2) / outside
    outranked = 1 - (curve.inside.cumsum() - curve.inside / 2) / inside
    auc = float(curve.inside @ outranks) / inside

    def sampling(true: float) -> float:
        shared = ((inside + outside) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        return true * (1 - true) * (1 + shared) / (inside * outside)

    slopes = np.hstack([(outranks - auc) / inside, (outranked - auc) / outside])
    return score_interval(auc, inside + outside, sampling, slopes, noise)


def brier(curve: Curve, noise: Noise) -> Estimate:
    losses = np.hstack([(1 - curve.predicted) ** 2, curve.predicted**2])
    return mean_of(losses, np.hstack([curve.inside, curve.outside]), noise)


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
