"""The consensus learner's questions."""

from typing import Literal, TypeAlias

from rulemesh.contents.answers import Sums
from rulemesh.contents.base import Question


class Improve(Question):
    kind: Literal["improve"] = "improve"
    answered_by = Sums


ConsensusQuestion: TypeAlias = Improve
