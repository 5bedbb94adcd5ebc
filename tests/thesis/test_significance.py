"""The statistics behind the thesis's experiments, on figures worked by hand."""

import numpy as np
import pytest

from benchmarks.significance import against_control, friedman, holm, mean_ranks, wilcoxon

ALWAYS_IN_ORDER = np.array([[3.0, 2, 1]]) * np.arange(1, 9)[:, None]


def test_holm_steps_down_and_never_falls():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_ranks_and_friedman():
    assert mean_ranks(ALWAYS_IN_ORDER).tolist() == [1, 2, 3]
    assert friedman(ALWAYS_IN_ORDER) == pytest.approx(np.exp(-8))  # chi-squared is 16, with two degrees of freedom
    assert against_control(ALWAYS_IN_ORDER, 0)[1:] == pytest.approx([0.0455, 2 * 6.334e-5], rel=1e-3)  # z is 2 and 4


def test_wilcoxon():
    assert wilcoxon(ALWAYS_IN_ORDER[:, 0], ALWAYS_IN_ORDER[:, 1]) == pytest.approx(2 / 2**8)
    assert wilcoxon(ALWAYS_IN_ORDER[:, 0], ALWAYS_IN_ORDER[:, 0]) == 1
