"""What agents say to one another around a task."""

from typing import Literal, TypeAlias

from rulemesh.contents.base import Content, Sentence


class Reason(Content):
    kind: Literal["reason"] = "reason"
    text: Sentence


ServiceContent: TypeAlias = Reason
