"""The thesis's formulas written out with loops, to check the array code against."""

import math

import numpy as np
import pandas as pd

from rulemesh.fuzzy.terms import Category, Presence


def membership(term, value):
    if isinstance(term, Presence):
        return float(term.known != pd.isna(value))
    if pd.isna(value):
        return 0.0
    if isinstance(term, Category):
        return float((value == term.category) != term.negated)
    degree = 1.0
    if term.rise and value < term.rise[1]:
        degree = 0.0 if value <= term.rise[0] else (value - term.rise[0]) / (term.rise[1] - term.rise[0])
    if term.fall and value > term.fall[0]:
        degree = 0.0 if value >= term.fall[1] else (term.fall[1] - value) / (term.fall[1] - term.fall[0])
    return degree


def compatibility(rule, row, logic):
    degrees = [membership(condition.term, row[condition.variable]) for condition in rule.conditions]
    return min(degrees) if logic == "minimum" else math.prod(degrees) ** (1 / len(degrees) if logic == "ldc" else 1)


def confidences(firing, labels):
    return {c: sum(f for f, label in zip(firing, labels, strict=True) if label == c) / sum(firing) for c in set(labels)}


def certainty(confidence, consequent, factor):
    others = [value for label, value in confidence.items() if label != consequent]
    return (
        confidence[consequent]
        - {"I": 0, "II": sum(others) / len(others), "III": max(others), "IV": sum(others)}[factor]
    )


def winner(rule_set, row):
    """The class and the strength of the winning rule, or None for a rejection."""
    strengths = [(compatibility(rule, row, rule_set.logic) * rule.weight, rule.consequent) for rule in rule_set.rules]
    return strongest(strengths)


def strongest(strengths):
    top = max((strength for strength, _ in strengths), default=0)
    classes = {label for strength, label in strengths if math.isclose(strength, top, rel_tol=1e-9)}
    return (classes.pop(), top) if top > 0 and len(classes) == 1 else None


def committee(model, row):
    winners = [(*won, member.weight) for member in model.members if (won := winner(member.rule_set, row))]
    fold = {
        "winner": lambda own: max(strength for strength, _ in own),
        "majority": len,
        "weighted": lambda own: sum(strength * weight for strength, weight in own),
    }[model.combine]
    named = {label for label, _, _ in winners}
    return strongest([(fold([(s, w) for c, s, w in winners if c == label]), label) for label in named])


def random_frame(seed, rows=90):
    """Three classes, with numbers, categories and gaps."""
    rng = np.random.default_rng(seed)
    label = rng.integers(3, size=rows)
    return pd.DataFrame(
        {
            "a": (rng.normal(size=rows) + label).round(2),
            "b": np.where(rng.random(rows) < 0.2, np.nan, (rng.normal(size=rows) * 5 + 4 * (label == 1)).round(1)),
            "c": np.array(["red", "green", "blue"])[
                np.where(rng.random(rows) < 0.4, label, rng.integers(3, size=rows))
            ],
            "outcome": np.array(["x", "y", "z"])[label],
        }
    )
