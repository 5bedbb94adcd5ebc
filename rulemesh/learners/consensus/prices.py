"""What a rule must gain, in log-likelihood, to be worth its place in the model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rulemesh.contents.answers import Candidate
from rulemesh.fuzzy.columns import Floats
from rulemesh.learners.consensus.conditions import ConditionList

_PRICE_A_RULE = 3.5
"""Keeps chance out of a small table's model."""
_PRICE_A_BIT, _MARGIN_A_BIT = 0.001, 0.0002
"""For each bit of uncertainty in the rows' classes, up to one a row. They keep trifles out of a large table's model."""
_FIRST_RULES = 8
"""For each class but one."""


@dataclass(frozen=True)
class Temper:
    """How readily rules are taken up and given up."""

    price: float
    entry: float
    """The share of the price that is paid while there are no rules. It keeps most tables of noise without any."""
    welcome: float
    """The share that is paid after that. It grows to the whole over the `_FIRST_RULES`, or as the fit nears 1."""
    ease: float
    """Prices fall with this power of the uncertainty that is left, as the gains that chance can bring do."""
    floor: float
    """The least that this power can be."""
    join: float
    """For each condition after the first, since a joint effect that one site sees in few rows is mostly chance."""
    tenure: float
    """The share of its price that a rule must earn to stay."""
    margin: float
    """What a swap must gain."""


EXACT = Temper(price=1.3, entry=0.65, welcome=0.3, ease=0.7, floor=0.1, join=0.0, tenure=1.0, margin=0.8)
BLURRED = Temper(price=1.4, entry=0.35, welcome=0.2, ease=1.6, floor=0.09, join=3.0, tenure=0.9, margin=2.0)
"""Blur hides a part of each gain, but must not unseat a rule."""


@dataclass(frozen=True)
class Tariff:
    temper: Temper
    conditions: ConditionList
    classes: int
    bits: float

    @property
    def margin(self) -> float:
        return self.temper.margin + _MARGIN_A_BIT * self.bits

    def prices(self, rules: Sequence[Candidate], candidates: Sequence[Candidate], fit: float) -> Floats:
        """For the defaults, the rules and the candidates. A small, poor model gets the benefit of the doubt."""
        temper, left = self.temper, 1 - fit
        room = max(1 - len(rules) / (_FIRST_RULES * (self.classes - 1)), 0) * min(2 * left, 1)
        share = 1 - (1 - temper.welcome) * room if rules else temper.entry
        lengths = [self.conditions.price(p) + temper.join * left**2 * (len(p) - 1) for _, p in (*rules, *candidates)]
        scale = temper.price * share * max(left**temper.ease, temper.floor)
        prices = (_PRICE_A_RULE + np.array(lengths)) * scale + _PRICE_A_BIT * self.bits
        prices[: len(rules)] *= temper.tenure
        return np.append(np.zeros(self.classes), prices)
