"""The array path against a slow and obvious one."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulemesh.fuzzy.columns import Categories, Numbers
from rulemesh.fuzzy.inference import NO_RULE, TIE, Predictor
from rulemesh.fuzzy.memberships import Firing
from rulemesh.fuzzy.model import Member, Model
from rulemesh.fuzzy.rules import Condition, Rule, RuleSet
from rulemesh.fuzzy.terms import Category, Gaussian, Presence, Trapezoid
from rulemesh.fuzzy.vocabulary import CategoryVariable, NumberVariable, Vocabulary

CLASSES = ("a", "b", "c")
VOCABULARY = Vocabulary(
    variables=(NumberVariable(name="x"), CategoryVariable(name="colour", categories=("red", "green")))
)
CONDITIONS = [
    Condition(variable=variable, term=term)
    for variable, term in [
        ("x", Trapezoid(name="low", fall=(2, 5))),
        ("x", Trapezoid(name="high", rise=(4, 8))),
        ("x", Trapezoid(name="middle", rise=(1, 3), fall=(3, 9))),
        ("x", Trapezoid(name="crisp", rise=(2, 2), fall=(6, 6))),
        ("x", Gaussian(name="near", centre=4, spread=2)),
        ("x", Presence(known=False)),
        ("colour", Presence(known=True)),
        ("colour", Category(category="red")),
        ("colour", Category(category="green", negated=True)),
    ]
]
ROWS = [{"x": x, "colour": c} for x in (None, -1e9, 1, 2, 3, 4.5, 6, 8.5, 1e9) for c in (None, "red", "green", "new")]


def columns(rows):
    labels = ("new", "GREEN ", "red")
    codes = [-1 if row["colour"] is None else ("new", "green", "red").index(row["colour"]) for row in rows]
    return {
        "x": Numbers("x", np.array([r["x"] for r in rows], float)),
        "colour": Categories("c", np.array(codes), labels),
    }


def degree(term, value):
    if isinstance(term, Presence):
        return float((value is not None) == term.known)
    if value is None:
        return 0.0
    if isinstance(term, Category):
        return float((value == term.category) != term.negated)
    if isinstance(term, Gaussian):
        return math.exp(-(((value - term.centre) / term.spread) ** 2) / 2)
    if term.rise and value < term.rise[1]:
        return 0.0 if value <= term.rise[0] else (value - term.rise[0]) / (term.rise[1] - term.rise[0])
    if term.fall and value > term.fall[0]:
        return 0.0 if value >= term.fall[1] else (term.fall[1] - value) / (term.fall[1] - term.fall[0])
    return 1.0


def fires(rule, row, logic):
    degrees = [degree(condition.term, row[condition.variable]) for condition in rule.conditions]
    return {"product": math.prod(degrees), "minimum": min(degrees), "ldc": math.prod(degrees) ** (1 / len(degrees))}[
        logic
    ]


def best(strengths):
    top = max(strengths, default=0)
    leaders = [place for place, strength in enumerate(strengths) if math.isclose(strength, top)]
    return NO_RULE if top == 0 else TIE if len(leaders) > 1 else leaders[0]


def winner(rule_set, row):
    strengths = [
        max((fires(r, row, rule_set.logic) * r.weight for r in rule_set.rules if r.consequent == label), default=0)
        for label in CLASSES
    ]
    return best(strengths), max(strengths)


rules = st.builds(
    Rule,
    conditions=st.lists(st.sampled_from(CONDITIONS), min_size=1, max_size=3).map(tuple),
    consequent=st.sampled_from(CLASSES),
    weight=st.sampled_from([0.25, 0.5, 1.0]),
)


def rule_sets(**fixed):
    logics = st.sampled_from(["product", "minimum", "ldc"])
    return st.builds(RuleSet, rules=st.lists(rules, max_size=5).map(tuple), logic=logics, **fixed)


def model_of(*members, **rest):
    return Model(target="t", classes=CLASSES, vocabulary=VOCABULARY, members=members, **rest)


@given(rule_sets(), st.sampled_from([np.float32, np.float64]))
def test_firing(rule_set, dtype):
    expected = [[fires(rule, row, rule_set.logic) for row in ROWS] for rule in rule_set.rules]
    found = Firing(VOCABULARY, rule_set)(VOCABULARY.encode(columns(ROWS), dtype))
    assert found == pytest.approx(np.array(expected).reshape(found.shape), abs=1e-6)


@given(rule_sets(defaults=st.just({"b": 0.3})))
def test_vote(rule_set):
    found = Predictor(model_of(Member(rule_set=rule_set))).decide(columns(ROWS))
    for row, shares in zip(ROWS, found.probabilities.T, strict=True):
        scores = dict.fromkeys(CLASSES, 0) | rule_set.defaults
        for rule in rule_set.rules:
            scores[rule.consequent] += rule.weight * fires(rule, row, rule_set.logic)
        odds = np.exp(list(scores.values()))
        assert shares == pytest.approx(odds / odds.sum())


@given(rule_sets(inference=st.just("winner")))
def test_single_winner_and_its_rejections(rule_set):
    found = Predictor(model_of(Member(rule_set=rule_set))).decide(columns(ROWS))
    assert found.classes.tolist() == [winner(rule_set, row)[0] for row in ROWS]


@given(st.lists(rule_sets(), min_size=2, max_size=4), st.sampled_from(["winner", "majority", "weighted"]))
def test_committees(sets, combine):
    members = [Member(rule_set=rule_set, weight=10 * size) for size, rule_set in enumerate(sets, 1)]
    found = Predictor(model_of(*members, combine=combine)).decide(columns(ROWS))
    for row, chosen in zip(ROWS, found.classes, strict=True):
        tally, tied = [0, 0, 0], False
        for member in members:
            named, strength = winner(member.rule_set, row)
            tied |= named == TIE
            if named >= 0:
                votes = tally[named] + (1 if combine == "majority" else strength * member.weight)
                tally[named] = max(tally[named], strength) if combine == "winner" else votes
        assert chosen == (TIE if tied and not any(tally) else best(tally))


def test_many_rows_give_what_few_do():
    rule_set = RuleSet(
        rules=tuple(Rule(conditions=(c,), consequent="b", weight=1) for c in CONDITIONS), defaults={"a": 3}
    )
    predictor = Predictor(model_of(Member(rule_set=rule_set)))
    few, many = predictor.decide(columns(ROWS)), predictor.decide(columns(ROWS * 2000))
    assert many.probabilities == pytest.approx(np.tile(few.probabilities, 2000))
    assert set(few.classes) == {0, 1}


def test_a_threshold_moves_the_decision():
    rule_set = RuleSet(rules=(Rule(conditions=(CONDITIONS[1],), consequent="b", weight=2),), defaults={"a": 1.5})
    model = Model(target="t", classes=("a", "b"), vocabulary=VOCABULARY, members=(Member(rule_set=rule_set),))
    rows = columns([{"x": x, "colour": None} for x in (0, 6, 9)])
    assert Predictor(model).decide(rows).classes.tolist() == [0, 0, 1]
    assert Predictor(model.model_copy(update={"threshold": ("b", 0.3)})).decide(rows).classes.tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("condition", "consequent", "fault"),
    [
        (Condition(variable="y", term=Presence(known=True)), "a", "not in the vocabulary"),
        (Condition(variable="colour", term=Category(category="blue")), "a", "cannot be 'blue'"),
        (Condition(variable="colour", term=CONDITIONS[0].term), "a", "cannot be 'low'"),
        (CONDITIONS[0], "z", "not one of the classes"),
    ],
)
def test_a_model_must_hang_together(condition, consequent, fault):
    with pytest.raises(ValueError, match=fault):
        model_of(Member(rule_set=RuleSet(rules=(Rule(conditions=(condition,), consequent=consequent, weight=1),))))
