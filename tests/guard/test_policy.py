import numpy as np
import pytest

from rulemesh.contents.agreement import Agreement, Count, Describe
from rulemesh.contents.committee import Mine
from rulemesh.contents.options import Options
from rulemesh.contents.task import Holdout, Study
from rulemesh.errors import Refusal
from rulemesh.fuzzy.vocabulary import CategoryVariable, Vocabulary
from rulemesh.learners.drafts import SumsDraft
from tests.guard.harness import VOCABULARY, Sitting, fever, gate, model_of, task
from tests.made_up import clinic

EVOLUTIVE = Options(learner="evolutive")
TWO_CONDITIONS = fever().model_copy(update={"conditions": fever().conditions + fever(38, 39).conditions})


@pytest.mark.parametrize(
    ("policy", "asked"),
    [
        ({"users": ("bob",)}, {}),
        ({"targets": ("smoker",)}, {}),
        ({"columns": ("age",)}, {"study": Study(columns=("age", "glucose"))}),
        ({"columns": ("age",)}, {"purpose": "evaluate", "model": model_of(fever())}),
        ({"learners": ("ldc",)}, {}),
        ({"max_conditions": 2}, {}),
        ({"max_conditions": 1}, {"purpose": "evaluate", "model": model_of(TWO_CONDITIONS)}),
        ({"rules_only": True}, {}),
        ({"rules_only": True}, {"options": Options(learner="ldc", combine="merged")}),
        ({"rules_only": True}, {"options": EVOLUTIVE, "holdout": Holdout()}),
        ({"rules_only": True}, {"purpose": "evaluate", "model": model_of(fever())}),
    ],
)
def test_a_task_outside_the_policy_is_refused_by_name(policy, asked):
    assert gate().bid(task(**asked)).content.rows == 200
    for step in (gate(**policy).bid, gate(**policy).grant):
        with pytest.raises(Refusal) as refusal:
            step(task(**asked))
        assert [refusal.value.policy] == list(policy)


def test_unlisted_columns_are_neither_named_nor_readable():
    site = gate(columns=("AGE ", "pain"))
    sitting = Sitting(site)
    assert site.bid(task()).content.columns == ("age", "outcome", "pain")
    assert [column.name for column in sitting.release(question=Describe())[0].columns] == ["age", "pain"]
    assert set(sitting.handles[0].rows.table.columns) == {"age", "outcome", "pain"}


def test_sizes_are_rounded():
    assert [gate(frame=clinic(rows)).bid(task()).content.rows for rows in (7, 123, 1849)] == [10, 120, 1800]


@pytest.mark.parametrize(("sites", "allowance"), [(1, 100), (2, 100), (3, 200)])
def test_the_allowance_counts_the_rows_behind_the_sums(sites, allowance):
    sitting = Sitting(*(gate(f"site-{number}") for number in range(sites)))
    assert sitting.sums(np.ones((allowance, 200)))[0].spent == allowance
    assert sitting.sums(np.ones((500, 200)), class_dependent=False)[0].spent == allowance
    with pytest.raises(Refusal, match="policy: allowance"):
        sitting.sums(np.ones((1, 200)))


def test_only_the_sites_own_policy_widens_the_allowance():
    assert Sitting(gate(allowance_floor=1000)).sums(np.ones((101, 200)))[0].spent == 101


def test_proposals_are_short_and_limited_in_number():
    proposals = [((0, (1, 2, 3, 4)), np.ones(200))] + [((0, (place,)), np.ones(200)) for place in range(70)]
    sitting = Sitting(gate())
    answers = [sitting.release(SumsDraft([], proposals))[0].proposals for _ in range(3)]
    assert [len(answer) for answer in answers] == [70, 30, 0]


@pytest.mark.parametrize(
    ("asked", "question", "fields", "policy"),
    [
        ({}, Mine(), {}, "task"),
        ({"purpose": "check"}, Mine(), {}, "task"),
        ({"purpose": "evaluate", "model": model_of(fever())}, Describe(), {}, "task"),
        ({"study": Study(vocabulary=VOCABULARY, columns=("age",), classes=("ill", "well"))}, Describe(), {}, "task"),
        ({}, Count(edges={"temperature": (37.0, 37.123456789)}), {}, "cohort"),
        ({}, Count(edges={"temperature": (38.0, 37.0)}), {}, "cohort"),
        (
            {},
            Count(edges={}),
            {
                "agreement": Agreement(
                    vocabulary=Vocabulary(variables=(CategoryVariable(name="Outcome"),)), classes=("a", "b")
                )
            },
            "columns",
        ),
    ],
)
def test_a_question_outside_the_task_is_refused(asked, question, fields, policy):
    with pytest.raises(Refusal, match=f"policy: {policy}"):
        Sitting(gate(), asked=task(**asked)).release(SumsDraft([]), question, **fields)


def test_counts_cannot_be_narrowed_without_end():
    sitting = Sitting(gate())
    for _ in range(5):
        sitting.release(SumsDraft([]))
    with pytest.raises(Refusal, match="policy: allowance"):
        sitting.release(SumsDraft([]))
