"""The closed set: a message's content is one of these, or the message is not understood."""

from typing import Annotated, TypeAlias

from pydantic import Field

from rulemesh.contents.answers import Description, Done, Offer, OwnFigures, Sums
from rulemesh.contents.rounds import Progress, Result, Round
from rulemesh.contents.service import ServiceContent
from rulemesh.contents.task import Bid, Seat, Task

VERSION = 1

SiteContent: TypeAlias = Bid | Seat | Description | Sums | OwnFigures | Offer | Done
AnyContent: TypeAlias = Annotated[
    SiteContent | Task | Round | Progress | Result | ServiceContent, Field(discriminator="kind")
]
