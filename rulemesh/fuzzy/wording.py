"""Rules in plain words, with the data's own units."""

from rulemesh.fuzzy.names import number_text, printable
from rulemesh.fuzzy.rules import Condition, Rule
from rulemesh.fuzzy.terms import Gaussian, Trapezoid
from rulemesh.fuzzy.vocabulary import NumberVariable, Vocabulary


def extent_words(term: Trapezoid | Gaussian, unit: str = "") -> str:
    """Where a term is fully true and where it fades, such as "up to 135 bpm, fading out by 150"."""
    unit = f" {unit}" if unit else ""
    if isinstance(term, Gaussian):
        return f"about {number_text(term.centre)}{unit}, spread {number_text(term.spread)}"
    start, low = map(number_text, term.rise) if term.rise else ("", "")
    high, end = map(number_text, term.fall) if term.fall else ("", "")
    core = (
        f"up to {high}"
        if not low
        else f"from {low}"
        if not high
        else f"at {low}"
        if low == high
        else f"{low} to {high}"
    )
    fades = [f"in from {start}"] * (start != low) + [f"out by {end}"] * (end != high)
    return core + unit + (", fading " + " and ".join(fades) if fades else "")


def condition_words(condition: Condition, vocabulary: Vocabulary | None = None) -> str:
    words = f"{condition.variable} is {condition.term.name}"
    if isinstance(condition.term, Trapezoid | Gaussian):
        variable = vocabulary.by_name().get(condition.variable) if vocabulary else None
        words += f" ({extent_words(condition.term, variable.unit if isinstance(variable, NumberVariable) else '')})"
    return printable(words)


def rule_words(rule: Rule, vocabulary: Vocabulary | None = None) -> str:
    conditions = " AND ".join(condition_words(condition, vocabulary) for condition in rule.conditions)
    return f"IF {conditions} THEN {printable(rule.consequent)}, weight {number_text(rule.weight)}"
