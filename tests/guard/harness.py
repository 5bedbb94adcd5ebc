"""A site that is put questions directly, and whose learner can be made to draft anything."""

import numpy as np

from rulemesh.contents.agreement import Agreement, Count
from rulemesh.contents.answers import total
from rulemesh.contents.rounds import Round
from rulemesh.contents.task import Task
from rulemesh.fuzzy.model import Member, Model
from rulemesh.fuzzy.rules import Condition, Rule, RuleSet
from rulemesh.fuzzy.terms import Trapezoid
from rulemesh.fuzzy.vocabulary import CategoryVariable, NumberVariable, Vocabulary
from rulemesh.guard.blur import seeded_secret
from rulemesh.guard.gate import Gate
from rulemesh.guard.policy import Policy
from rulemesh.learners.drafts import RuleSums, SumsDraft
from rulemesh.tables.frames import table_from_frame
from tests.made_up import clinic

VOCABULARY = Vocabulary(
    variables=(
        NumberVariable(name="age", anchors=(20, 90)),
        NumberVariable(name="temperature", anchors=(36, 39)),
        CategoryVariable(name="pain", categories=("dull", "none", "sharp")),
    )
)
AGREEMENT = Agreement(vocabulary=VOCABULARY, classes=("ill", "well"))
ANY_QUESTION = Count(edges={})


def gate(site="north", frame=None, records=None, credentials=None, **policy):
    table = table_from_frame(clinic() if frame is None else frame)
    secret = records.ledger.secret if records else seeded_secret(0, site)
    return Gate(site, table, secret, Policy(**policy), records, credentials)


def task(**fields):
    return Task(**{"target": "outcome", "user": "ada"} | fields)


def fever(start=37.5, full=38.5, weight=1.0):
    condition = Condition(variable="temperature", term=Trapezoid(name="high", rise=(start, full)))
    return Rule(conditions=(condition,), consequent="ill", weight=weight)


def model_of(*rules, vocabulary=VOCABULARY):
    members = (Member(rule_set=RuleSet(rules=rules)),)
    return Model(target="outcome", classes=("ill", "well"), vocabulary=vocabulary, members=members)


class Sitting:
    """Some sites in one task. A mediator that has been altered could do all that this does."""

    def __init__(self, *gates, asked=None):
        self.task = asked or task()
        self.handles = [gate.grant(self.task) for gate in gates]
        self.roster = tuple(handle.seat.content for handle in self.handles)
        self.number = 0

    def round(self, question=ANY_QUESTION, **fields):
        self.number += 1
        fields = {"roster": self.roster, "agreement": AGREEMENT} | fields
        return Round(task=self.task.id, number=self.number, question=question, **fields)

    def release(self, draft=None, question=ANY_QUESTION, **fields):
        asked = self.round(question, **fields)
        return [handle.release(asked, lambda *_: draft).content for handle in self.handles]

    def sums(self, firing, values=1.0, class_dependent=True):
        tally = RuleSums("test", class_dependent, np.atleast_2d(firing).astype(float), np.asarray(values, float))
        return self.release(SumsDraft([tally]))

    def total(self, *args, **kwargs):
        return total(self.sums(*args, **kwargs))
