"""The questions that score a model across sites, and the evidence that results."""

from typing import Literal, TypeAlias

from rulemesh.contents.answers import Sums
from rulemesh.contents.base import Question
from rulemesh.fuzzy.frozen import Frozen
from rulemesh.fuzzy.model import Model


class Score(Question):
    kind: Literal["score"] = "score"
    model: Model
    answered_by = Sums


class Evidence(Frozen):
    pass


ScoringQuestion: TypeAlias = Score
