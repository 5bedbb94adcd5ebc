import numpy as np
import pytest
from scipy import stats

from rulemesh.contents.agreement import Count
from rulemesh.contents.answers import total
from rulemesh.errors import Refusal
from rulemesh.guard import masks
from rulemesh.learners.drafts import RuleSums, SumsDraft
from tests.guard.harness import AGREEMENT, Sitting, gate

FIRING = np.random.default_rng(0).random((2000, 200))


def gates(count=4, **policy):
    return [gate(f"site-{number}", **policy) for number in range(count)]


def looks_random(figures):
    """Every byte of a word must be uniform. Truly random figures fail this once in a hundred million times."""
    places = np.frombuffer(figures, np.uint8).reshape(-1, 8).T
    return all(stats.chisquare(np.bincount(place, minlength=256)).pvalue > 1e-9 for place in places)


def test_one_sites_figures_look_random_and_the_total_is_exact():
    masked = Sitting(*gates()).sums(FIRING, class_dependent=False)
    bare = [Sitting(site).sums(FIRING, class_dependent=False)[0] for site in gates()]
    assert all(sums.masked and looks_random(sums.figures) for sums in masked)
    assert total(masked).tolist() == total(bare).tolist() == total(masked[::-1]).tolist()


def test_without_masks_they_do_not(monkeypatch):
    monkeypatch.setattr(masks.Masks, "cover", lambda self, words, *_: words)
    assert not any(looks_random(sums.figures) for sums in Sitting(*gates()).sums(FIRING, class_dependent=False))


def test_neither_a_partial_total_nor_a_difference_of_rounds_is_bare():
    sitting = Sitting(*gates())
    first, second = (sitting.sums(FIRING, class_dependent=False) for _ in range(2))
    words = [np.frombuffer(sums.figures, "<u8") for sums in (*first, second[0])]
    assert looks_random((words[0] + words[1] + words[2]).tobytes())
    assert looks_random((words[0] - words[-1]).tobytes())


def test_after_a_dropout_fresh_masks_cancel():
    sitting = Sitting(*gates())
    sitting.sums(FIRING[:5])
    sitting.handles, sitting.roster = sitting.handles[:3], sitting.roster[:3]
    assert sitting.total(FIRING[:5]).tolist() == Sitting(*gates(3)).total(FIRING[:5]).tolist()


def test_a_task_that_had_masks_cannot_go_on_without():
    sitting = Sitting(*gates())
    sitting.sums(FIRING[:5])
    with pytest.raises(Refusal, match="at least 3 sites"):
        sitting.release(SumsDraft([]), roster=sitting.roster[:2])


def test_two_sites_have_no_masks_and_a_policy_can_forbid_that():
    assert not Sitting(*gates(2)).sums(FIRING[:5])[0].masked
    with pytest.raises(Refusal, match="policy: masks"):
        Sitting(*gates(2, least_sites=3)).sums(FIRING[:5])


@pytest.mark.parametrize("change", ["left out", "doubled", "resized later"])
def test_a_doctored_roster_is_refused(change):
    sitting = Sitting(*gates())
    own, *others = sitting.roster
    if change == "resized later":
        sitting.sums(FIRING[:5])
    larger = others[0].model_copy(update={"rows": 10**6})
    roster = {"left out": others, "doubled": [own, *others, others[0]], "resized later": [own, larger, *others[1:]]}
    with pytest.raises(Refusal, match="cannot verify"):
        sitting.release(SumsDraft([]), roster=tuple(roster[change]))


def test_a_round_is_answered_once():
    sitting = Sitting(*gates())
    sitting.sums(FIRING[:5])
    sitting.number -= 1
    with pytest.raises(Refusal, match="policy: replay"):
        sitting.sums(FIRING[5:10])


@pytest.mark.parametrize(
    "difference",
    [
        {"question": Count(edges={"age": (0, 1)})},
        {"agreement": AGREEMENT.model_copy(update={"classes": ("well", "ill")})},
    ],
)
def test_masks_cancel_only_if_all_sites_were_asked_the_same(difference):
    """Otherwise the others could be asked about nobody, and the total would be one site's figures."""
    sitting = Sitting(*gates())
    asked, draft = sitting.round(), SumsDraft([RuleSums("test", False, FIRING, np.ones(200))])
    rounds = [asked.model_copy(update=difference), asked, asked, asked]
    sums = [handle.release(own, lambda *_: draft).content for handle, own in zip(sitting.handles, rounds, strict=True)]
    assert looks_random(np.sum([np.frombuffer(part.figures, "<u8") for part in sums], axis=0).tobytes())
