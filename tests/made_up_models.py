"""Hand-built models of every kind, with names that try to break out of any format, and rows that reach every edge."""

import numpy as np
import pandas as pd

from rulemesh.fuzzy.model import Member, Model
from rulemesh.fuzzy.rules import Condition, Rule, RuleSet
from rulemesh.fuzzy.terms import Category, Gaussian, Presence, Trapezoid
from rulemesh.fuzzy.vocabulary import CategoryVariable, NumberVariable, Vocabulary

DOSE, AGE, WARD = 'dose "a"; DROP TABLE input; --', "age is old (years)", "<img src=x onerror=alert(1)>"
WARDS = ("O'Brien", "=1+1", "not missing", "back\\slash */ | é", "bell\x07\x1b[31m", "2", "'''\"\"\"")
CLASSES = ("ill', 1); --", "well\nimport os", "@THEN #3")
TERMS = {
    DOSE: (
        Trapezoid(name="low", fall=(-2, 0.1 + 0.2)),
        Trapezoid(name="mid AND more", rise=(-1, 0), fall=(1, 3)),
        Trapezoid(name="peak", rise=(0, 1), fall=(1, 2)),
        Gaussian(name="about one", centre=-1, spread=0.75),
        Presence(known=False),
    ),
    AGE: (
        Trapezoid(name="known", rise=(60, 60)),
        Trapezoid(name="young", rise=(10, 20), fall=(40, 40)),
        Presence(known=True),
    ),
    WARD: (
        *(Category(category=ward, negated=place % 3 == 0) for place, ward in enumerate(WARDS)),
        Presence(known=False),
    ),
}
VOCABULARY = Vocabulary(
    variables=(
        NumberVariable(name=DOSE, unit="mg (dry), 1/day", anchors=(-2, 0, 1e21), terms=TERMS[DOSE][2:4]),
        NumberVariable(name=AGE, unit="years", sometimes_missing=True, zero_is_missing=True),
        CategoryVariable(name=WARD, categories=WARDS, sometimes_missing=True),
    )
)
KINDS = ("vote", "single", "winner", "majority", "weighted")


def _rule_set(rng, classes, inference, logic):
    def rule():
        names = rng.permutation(list(TERMS))[: rng.integers(1, 4)]
        conditions = [Condition(variable=name, term=TERMS[name][rng.integers(len(TERMS[name]))]) for name in names]
        return Rule(conditions=conditions, consequent=rng.choice(classes), weight=rng.choice([0.1, 0.2, 0.3, 1]))

    defaults = {classes[0]: -0.1, classes[1]: 0.2} if inference == "vote" else {}
    return RuleSet(
        rules=[rule() for _ in range(rng.integers(4, 9))], logic=logic, inference=inference, defaults=defaults
    )


def hostile_model(kind, logic="product", threshold=None, seed=0):
    rng, classes = np.random.default_rng(seed), CLASSES[: 2 if threshold else 3]
    if kind in ("vote", "single"):
        members = [Member(rule_set=_rule_set(rng, classes, "vote" if kind == "vote" else "winner", logic))]
    else:
        sites = {"St Mary's\n-- east": 120, "south": 60, "west, and more": 60}
        members = [
            Member(rule_set=_rule_set(rng, classes, "winner", logic), site=s, weight=w) for s, w in sites.items()
        ]
        members.append(Member(rule_set=RuleSet(rules=(), inference="winner")))
    return Model(
        target="what\r\nnext",
        classes=classes,
        members=members,
        combine=kind if len(members) > 1 else None,
        threshold=threshold and (classes[1], threshold),
        vocabulary=VOCABULARY,
    )


def hostile_rows():
    doses = [np.nan, -5, -2, -1, -0.4, 0, 0.1 + 0.2, 0.5, 1, 2.5, 3, 1e6]
    ages = [np.nan, 0, 5, 15, 40, 41, 60]
    wards = [*WARDS, None, "elsewhere", " o'BRIEN ", "2.0", "NA"]
    return pd.MultiIndex.from_product([doses, ages, wards], names=[DOSE, AGE, WARD]).to_frame(index=False)


FEVER = """\
RULEMESH RULES 1
TARGET outcome
CLASSES ill, well
NUMBER temperature, unit °C, anchors 36 37 38 39
TERM temperature is fever (from 38 °C, fading in from 37)
CATEGORY pain: dull, none, sharp
RULES vote
DEFAULT well: 1
IF temperature is fever THEN ill, weight 3
IF pain is none THEN well, weight 0.5
"""
