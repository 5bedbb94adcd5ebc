"""The questions that form a committee."""

from typing import Literal, TypeAlias

from rulemesh.contents.answers import Offer
from rulemesh.contents.base import Question


class Mine(Question):
    """Which rule set does the site find in its own rows?"""

    kind: Literal["mine"] = "mine"
    answered_by = Offer


CommitteeQuestion: TypeAlias = Mine
