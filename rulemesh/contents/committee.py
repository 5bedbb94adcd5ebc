"""The questions that form a committee."""

from typing import Literal, Self, TypeAlias

from pydantic import Field, model_validator

from rulemesh.contents.answers import Offer, Sums
from rulemesh.contents.base import Question
from rulemesh.contents.consensus import Survey
from rulemesh.fuzzy.rules import Condition

MOST_CONDITIONS = 2000


class Mine(Question):
    """Which rule set does the site find in its own rows?"""

    kind: Literal["mine"] = "mine"
    alone: bool = False
    """No other site has rows to learn from, so this rule set will be the model."""
    answered_by = Offer


class Reweigh(Question):
    """How would a weighted vote among the rules that the sites offered fit the site's rows?"""

    kind: Literal["reweigh"] = "reweigh"
    conditions: tuple[Condition, ...] = Field(max_length=MOST_CONDITIONS)
    survey: Survey
    """Its rules name their conditions by place in `conditions`."""
    answered_by = Sums

    @model_validator(mode="after")
    def _has_its_conditions(self) -> Self:
        if any(max(places) >= len(self.conditions) for _, places in self.survey.rules + self.survey.candidates):
            raise ValueError("a rule names a condition that is not listed")
        return self

    def longest_rule(self) -> int:
        return self.survey.longest_rule()


CommitteeQuestion: TypeAlias = Mine | Reweigh
