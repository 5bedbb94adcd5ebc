"""A model's plots as SVG strings that are safe to put into a page. A plot with nothing to show is empty.

The page sets their width and font, and may set `--plot-ink`, `--plot-grid` and `--plot-1` to `--plot-6`.
"""

from collections.abc import Sequence

import numpy as np

from rulemesh.contents.evaluation import ClassScores, Scores
from rulemesh.evidence.canvas import INK, Axis, Canvas, colour
from rulemesh.fuzzy.memberships import Memberships
from rulemesh.fuzzy.model import Alternative, Model
from rulemesh.fuzzy.rules import Condition
from rulemesh.fuzzy.terms import Gaussian, Trapezoid
from rulemesh.fuzzy.vocabulary import NumberVariable, Vocabulary


def membership_plots(model: Model) -> dict[str, str]:
    """For each numeric variable in the rules, the terms that they use."""
    conditions = dict.fromkeys(condition for rule in model.rules for condition in rule.conditions)
    plots = {}
    for variable in model.used_vocabulary().variables:
        terms = [c.term for c in conditions if c.variable == variable.name and isinstance(c.term, Trapezoid | Gaussian)]
        if terms and isinstance(variable, NumberVariable):
            plots[variable.name] = membership_plot(variable, sorted(terms, key=lambda term: term.breakpoints))
    return plots


def membership_plot(variable: NumberVariable, terms: Sequence[Trapezoid | Gaussian]) -> str:
    corners = np.array([point for term in terms for point in term.breakpoints])
    low, high = min([*corners, *variable.anchors]), max([*corners, *variable.anchors])
    margin = (high - low) / 8 or abs(high) / 10 or 1
    across = Axis(variable.name + (f" ({variable.unit})" if variable.unit else ""), low - margin, high + margin)
    # A point just beside each corner keeps a vertical edge vertical.
    xs = np.unique([*np.linspace(across.low, across.high, 41), *(corners - margin / 1e4), *(corners + margin / 1e4)])
    conditions = [Condition(variable=variable.name, term=term) for term in terms]
    degrees = Memberships(Vocabulary(variables=(variable,)), conditions)(xs[None])
    canvas = Canvas(f"The terms of {variable.name}", across, Axis("membership"), 90)
    for series, (term, degree) in enumerate(zip(terms, degrees, strict=True)):
        outline = list(zip(xs, degree, strict=True))
        canvas.area([(across.low, 0), *outline, (across.high, 0)], colour(series))
        canvas.line(outline, colour(series))
        canvas.legend(term.name, colour(series))
    return canvas.svg()


def roc_plot(scores: Scores, positive: str | None = None) -> str:
    """One curve for the positive class, or one for each class. A dot marks the decisions that the model takes."""
    shown = [one for one in _classes(scores, positive) if one.roc]
    canvas = _square("ROC curve", "1 \N{MINUS SIGN} specificity", "sensitivity")
    for series, one in enumerate(shown):
        if len(shown) == 1:
            canvas.area([*one.roc, (1, 0)], colour(series))
        canvas.line(one.roc, colour(series))
        if one.sensitivity and one.specificity:
            hint = f"sensitivity {one.sensitivity.value:.0%}, specificity {one.specificity.value:.0%}"
            canvas.dot(1 - one.specificity.value, one.sensitivity.value, colour(series), hint)
        canvas.legend(one.label + (f", AUC {one.auc.value:.3f}" if one.auc else ""), colour(series))
    return canvas.svg() if shown else ""


def calibration_plot(scores: Scores, positive: str | None = None) -> str:
    shown = [one for one in _classes(scores, positive) if one.calibration]
    canvas = _square("Calibration curve", "predicted probability", "observed share")
    for series, one in enumerate(shown):
        canvas.line([(point.predicted, point.observed.value) for point in one.calibration], colour(series), 1.5)
        for point in one.calibration:
            x, observed = point.predicted, point.observed
            if len(shown) == 1:
                canvas.line([(x, observed.low), (x, observed.high)], colour(series), 1)
            canvas.dot(x, observed.value, colour(series), f"predicted {x:.0%}, observed {observed.value:.0%}")
        canvas.legend(one.label, colour(series))
    return canvas.svg() if shown else ""


def front_plot(front: Sequence[Alternative]) -> str:
    """Accuracy on training rows against the number of rules, with one line for each site."""
    if not front:
        return ""
    lines: dict[str | None, list[tuple[int, float]]] = {}
    for point in front:
        lines.setdefault(point.site, []).append((len(point.rule_set.rules), point.training_accuracy))
    across = Axis("rules", 0, max(len(point.rule_set.rules) for point in front) + 1, whole=True)
    up = Axis("accuracy on training rows", max(0, min(point.training_accuracy for point in front) - 0.05), 1)
    canvas = Canvas("Accuracy against size", across, up, 190)
    for series, (site, points) in enumerate(lines.items()):
        canvas.line(sorted(dict(sorted(points)).items()), colour(series), 1.5)
        for rules, accuracy in points:
            canvas.dot(rules, accuracy, colour(series), f"rules: {rules}, accuracy {accuracy:.0%}")
        if site:
            canvas.legend(site, colour(series))
    return canvas.svg()


def _classes(scores: Scores, positive: str | None) -> Sequence[ClassScores]:
    return scores.classes if positive is None else [scores.of(positive)]


def _square(title: str, across: str, up: str) -> Canvas:
    canvas = Canvas(title, Axis(across), Axis(up), 250)
    canvas.line([(0, 0), (1, 1)], INK, 0.8, dashed=True)
    return canvas
