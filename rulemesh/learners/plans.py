"""The shape of a mediator's half: a generator that yields questions and is given the sites' answers."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

from rulemesh.contents.agreement import Agreement
from rulemesh.contents.answers import total
from rulemesh.contents.rounds import AnyQuestion, Progress
from rulemesh.contents.task import Seat
from rulemesh.fuzzy.columns import Floats

T = TypeVar("T")
Plan: TypeAlias = Generator[AnyQuestion | Agreement | Progress, dict[str, Any], T]
"""A question is answered with each site's content, in the order of the sites' names. An agreement travels with the
next question, and progress goes to the user."""


class SitesChanged(Exception):
    """Raised at a question for sums when a site has dropped out, because the others' masks no longer cancel."""


@dataclass
class Federation:
    """The sites of a task as they stand now. Whoever conducts the task keeps this up to date."""

    seats: dict[str, Seat]
    lost: dict[str, str] = field(default_factory=dict)
    rounds: int = 0
    spent: int = 0

    @property
    def rows(self) -> int:
        return sum(seat.rows for seat in self.seats.values())

    def allowance_left(self, classes: int) -> int:
        """How many more class-dependent figures about training rows every site will give."""
        roster = self.seats.values()
        return min(seat.allowance(roster, classes) for seat in roster if seat.rows) - self.spent


def totals(question: AnyQuestion) -> Plan[Floats]:
    """Ask until the sites that remain have all answered. Not for candidates, which must not be asked about twice."""
    while True:
        try:
            return total((yield question).values())
        except SitesChanged:
            continue
