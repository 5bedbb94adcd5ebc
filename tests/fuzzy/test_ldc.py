"""The seven axioms of a compensatory logic, and the operators that are built on them."""

import itertools

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from rulemesh.errors import InputError
from rulemesh.fuzzy import ldc
from rulemesh.fuzzy.logics import conjoin

truth = st.floats(0, 1)
truths = st.lists(truth, min_size=1, max_size=8)
exact = st.integers(0, 1024).map(lambda part: part / 1024)
"""Truth values whose negation loses nothing to rounding."""


@given(truths)
def test_compensation(values):
    assert min(values) <= ldc.conjunction(*values) <= max(values)
    assert min(values) <= ldc.disjunction(*values) <= max(values)


@given(truths.flatmap(lambda values: st.tuples(st.just(values), st.permutations(values))))
def test_symmetry(orders):
    assert ldc.conjunction(*orders[0]) == pytest.approx(ldc.conjunction(*orders[1]), rel=1e-9)


@given(st.lists(st.floats(1e-200, 1), max_size=7), exact, exact)
def test_strict_growth(others, x, y):
    assume(x != y)
    assert ldc.conjunction(*others, max(x, y)) > ldc.conjunction(*others, min(x, y))


@given(truths)
def test_veto(values):
    assert ldc.conjunction(*values, 0) == 0


@given(truth, truth)
def test_reciprocity(x, y):
    assert ldc.order(x, y) == pytest.approx(ldc.negation(ldc.order(y, x)))


@given(exact, exact, exact)
def test_transitivity(a, b, c):
    chains = [
        (x, y, z) for x, y, z in itertools.permutations((a, b, c)) if min(ldc.order(x, y), ldc.order(y, z)) >= 0.5
    ]
    assert chains
    for x, y, z in chains:
        assert ldc.order(x, z) >= max(ldc.order(x, y), ldc.order(y, z))


@given(st.lists(exact, min_size=1, max_size=8))
def test_de_morgan(values):
    negated = ldc.negation(values)
    assert ldc.negation(ldc.conjunction(*values)) == pytest.approx(ldc.disjunction(*negated))
    assert ldc.negation(ldc.disjunction(*values)) == pytest.approx(ldc.conjunction(*negated))
    assert ldc.negation(ldc.exists(values)) == pytest.approx(ldc.for_all(negated))


def test_values_worked_by_hand():
    assert ldc.conjunction(0.9, 0.4) == pytest.approx(0.6)
    assert ldc.disjunction(0.1, 0.6) == pytest.approx(0.4)
    assert ldc.order(0.9, 0.4) == pytest.approx(0.75)
    assert ldc.implication(0.9, 0.6) == pytest.approx(0.4)
    assert ldc.zadeh_implication(0.9, 0.4) == pytest.approx(0.4)
    assert ldc.equivalence(0.8, 0.2) == pytest.approx(0.4)


@pytest.mark.parametrize("implies", [ldc.implication, ldc.zadeh_implication])
def test_crisp_values_follow_boolean_logic(implies):
    x, y = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    assert implies(x, y).tolist() == [1, 1, 0, 1]
    assert ldc.equivalence(x, y, implies).tolist() == [1, 0, 0, 1]


def test_quantifiers_do_not_underflow():
    values = np.tile([1e-3, 1e-5], 50_000)
    assert values.prod() == 0
    assert ldc.for_all(values) == pytest.approx(1e-4)
    assert ldc.exists(1 - values) == pytest.approx(1 - 1e-4)
    assert ldc.exists([1e-300, 3e-300]) == pytest.approx(2e-300, abs=0)


def test_one_false_case_does_not_refute_existence_and_one_true_case_proves_it():
    assert ldc.exists([[0, 0.75], [1, 0]], axis=1) == pytest.approx([0.5, 1])


def test_rules_fire_by_the_same_conjunction():
    memberships = np.random.default_rng(0).random((3, 20))
    firing = conjoin(memberships, np.array([[0, 1, 2], [0, 2, -1]]), "ldc")
    assert firing[0] == pytest.approx(ldc.conjunction(*memberships))
    assert firing[1] == pytest.approx(ldc.conjunction(memberships[0], memberships[2]))


@pytest.mark.parametrize("values", [(), (1.5,), (0.5, -0.1), (float("nan"),)])
def test_what_is_no_truth_value_is_refused(values):
    with pytest.raises(InputError, match="truth value"):
        ldc.conjunction(*values)
