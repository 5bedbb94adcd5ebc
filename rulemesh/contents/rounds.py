"""One exchange between the mediator and the sites, and what a user hears of a task."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from rulemesh.contents.agreement import Agreement, Count, Describe, Finding
from rulemesh.contents.answers import Done
from rulemesh.contents.base import MOST_SITES, Content, Question, Sentence, TaskId
from rulemesh.contents.committee import CommitteeQuestion
from rulemesh.contents.consensus import ConsensusQuestion
from rulemesh.contents.evaluation import Evidence, ScoringQuestion
from rulemesh.contents.task import Seat
from rulemesh.fuzzy.model import Model
from rulemesh.fuzzy.rules import Rule

MOST_ROUNDS = 2000


class Conclude(Question):
    """The task is over. The site notes the digest of the model that it helped to learn."""

    kind: Literal["conclude"] = "conclude"
    digest: str | None = Field(pattern="^[0-9a-f]{64}$")
    answered_by = Done


AnyQuestion: TypeAlias = Describe | Count | ConsensusQuestion | CommitteeQuestion | ScoringQuestion | Conclude


class Round(Content):
    kind: Literal["round"] = "round"
    task: TaskId
    number: int = Field(ge=1, le=MOST_ROUNDS)
    question: Annotated[AnyQuestion, Field(discriminator="kind")]
    roster: tuple[Seat, ...] | None = Field(None, max_length=MOST_SITES)
    """Sent in the first round, and again when a site has dropped out."""
    agreement: Agreement | None = None
    """Sent when it has changed."""


class Progress(Content):
    kind: Literal["progress"] = "progress"
    stage: Literal["recruiting", "vocabulary", "learning", "scoring"]
    message: Sentence
    warning: bool = False
    """Worth keeping on the screen, as a finding or a lost site is."""
    rules: tuple[Rule, ...] = ()
    """The rules so far."""
    fit: float | None = None
    """The estimated share of the class's uncertainty that they explain, from 0 to 1."""


class Result(Content):
    kind: Literal["result"] = "result"
    model: Model | None = None
    findings: tuple[Finding, ...] = ()
    evidence: Evidence | None = None
