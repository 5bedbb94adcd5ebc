"""From counts to the measures that users see. Guarded and exact counts both come this way."""

from collections.abc import Sequence

import numpy as np

from rulemesh.contents.evaluation import ClassScores, Estimate, RuleScores, Scores
from rulemesh.learners.scoring import curves
from rulemesh.learners.scoring.intervals import Noise, average, share_of
from rulemesh.learners.scoring.tallies import Counted, Curve


def row_count(counted: Counted) -> float:
    return float(counted.decisions.sum(axis=1).mean())


def scores(counted: Counted, classes: tuple[str, ...], noise: Noise) -> Scores | None:
    """None if the counts rest on too few rows."""
    rows = row_count(counted)
    if not noise.suffices(rows):
        return None
    # A wrong class is one class's false positive and another's false negative; a rejection is only the latter.
    wrong = (float(counted.decisions[:, 2:].sum()) + counted.rejected) / 2
    by_class = tuple(_class_scores(counted, classes, place, noise) for place in range(len(classes)))
    return Scores(
        rows=noise.rounded_rows(rows),
        accuracy=share_of(rows - wrong, wrong, noise),
        rejected=share_of(counted.rejected, rows - counted.rejected, noise),
        balanced_accuracy=balanced_accuracy(by_class),
        auc=_over_classes([one.auc for one in by_class]),
        brier=_over_classes([curves.brier(curve, noise) for curve in counted.curves]),
        classes=by_class,
    )


def balanced_accuracy(by_class: Sequence[ClassScores]) -> Estimate | None:
    sensitivities = [one.sensitivity for one in by_class if one.sensitivity]
    return average(sensitivities, by_rows=False) if len(sensitivities) == len(by_class) else None


def rule_scores(counted: Counted, noise: Noise) -> tuple[RuleScores | None, ...]:
    rows = row_count(counted)
    return tuple(
        RuleScores(support=share_of(firing, rows - firing, noise), confidence=share_of(firing - wrong, wrong, noise))
        if firing > 0
        else None
        for firing, wrong in zip(counted.firing, counted.misfiring, strict=True)
    )


def _class_scores(counted: Counted, classes: tuple[str, ...], place: int, noise: Noise) -> ClassScores:
    found, cleared, false_alarms, missed = counted.decisions[place]
    if len(classes) == 2:  # specificity is the other class's sensitivity, so that a rejection counts against both
        cleared, _, _, false_alarms = counted.decisions[1 - place]
    evened = counted.evened[place]
    curve = counted.curves[place] if counted.curves and _has_both_sides(counted.curves[place], noise) else None
    return ClassScores(
        label=classes[place],
        sensitivity=share_of(found, missed, noise, evened) if noise.suffices(found + missed) else None,
        specificity=share_of(cleared, false_alarms, noise, evened) if noise.suffices(cleared + false_alarms) else None,
        auc=curves.area(curve, noise) if curve else None,
        roc=curves.roc(curve, noise) if curve else (),
        calibration=curves.calibration(curve, noise) if curve else (),
    )


def _has_both_sides(curve: Curve, noise: Noise) -> bool:
    return noise.suffices(curve.inside.sum()) and noise.suffices(curve.outside.sum())


def _over_classes(estimates: Sequence[Estimate | None]) -> Estimate | None:
    """These rest on the same rows, so the mean's interval is the mean of theirs and no narrower."""
    known = [one for one in estimates if one]
    if not known or len(known) < len(estimates):
        return None
    parts = [(one.value, one.low, one.high, one.leeway) for one in known]
    value, low, high, leeway = np.mean(parts, axis=0).round(4).tolist()
    return Estimate(value=value, low=low, high=high, rows=known[0].rows, leeway=leeway)
