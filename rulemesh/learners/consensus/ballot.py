"""The mediator's weighted vote: its rules and weights, and how summed figures change them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulemesh.contents.answers import Candidate
from rulemesh.contents.consensus import MOST_WEIGHT, Survey
from rulemesh.contents.options import Options
from rulemesh.errors import TaskError
from rulemesh.fuzzy.columns import Floats
from rulemesh.fuzzy.inference import softmax
from rulemesh.fuzzy.rules import Rule, RuleSet
from rulemesh.learners.consensus.blurred import Forecast, steadied
from rulemesh.learners.consensus.conditions import ConditionList
from rulemesh.learners.consensus.figures import Figures, figure_count
from rulemesh.learners.consensus.selection import LONGEST_STEP, Quadratic
from rulemesh.learners.plans import Federation

OPENING_SURVEYS = 2
_RARE = 0.3
"""Of an equal share of the rows."""
_PRICE_A_RULE, _PRICE_A_BIT = 3.5, 0.001
"""In log-likelihood. The first keeps chance out of a small table's model. The second, paid for each bit of uncertainty
in the rows' classes up to one a row, keeps trifles out of a large table's."""
_SHRINKAGE = 25.0
_FIRST_RULES = 8
"""For each class but one."""
_ADDITIONS = 4
"""At most this many rules, or one a class, join in one step, since the quadratic holds only nearby."""
_SETBACK = 1.2
"""A step that multiplies the loss by more than this is taken back."""


@dataclass(frozen=True)
class _Temper:
    """How readily rules are taken up and given up."""

    price: float
    welcome: float
    """The share of the price that the first rule pays. It grows to the whole over the `_FIRST_RULES`."""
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


_EXACT = _Temper(price=1.0, welcome=1.0, ease=0.95, floor=0.025, join=0.0, tenure=1.0, margin=0.5)
_BLURRED = _Temper(price=1.2, welcome=0.3, ease=1.7, floor=0.07, join=2.0, tenure=0.9, margin=2.0)
"""Blur hides a part of each gain, so a small model gets the benefit of the doubt; but blur must not unseat a rule."""


@dataclass(frozen=True)
class _State:
    rules: tuple[Candidate, ...]
    weights: Floats
    """The defaults' and then the rules'."""
    forecast: Forecast | None = None
    loss: float = np.inf


class Ballot:
    """Ask the sites `survey(...)`, and hand the total of their figures to `learn`.

    The first `OPENING_SURVEYS`, or those until it `is_open`, take no candidates.
    """

    def __init__(self, conditions: ConditionList, classes: tuple[str, ...], options: Options, federation: Federation):
        self.most_rules = options.max_rules or int(np.clip(5 * len(classes), 20, 200))
        self.fit = 0.0
        """The share of the class's uncertainty that the rules explain."""
        self.class_shares: tuple[float, ...] = ()
        self._conditions, self._labels, self._options, self._federation = conditions, classes, options, federation
        self._classes = len(classes)
        self._state = self._trusted = _State((), np.zeros(len(classes)))
        self._sites = len(federation.seats)
        self._step = LONGEST_STEP
        self._emphasis: tuple[float, ...] = ()
        self._bits = self._entropy = 0.0

    @property
    def rules(self) -> tuple[Candidate, ...]:
        return self._state.rules

    @property
    def is_open(self) -> bool:
        return self._entropy > 0

    @property
    def shrinkage(self) -> float:
        """Where the classes overlap much, true weights are small, and a heavy one is more likely to be chance."""
        return 1 + _SHRINKAGE * (1 - self.fit) ** 3

    @property
    def refit_cost(self) -> int:
        """The allowance that a survey takes; each candidate takes one more."""
        return self._classes - 1 + len(self.rules)

    def survey(self, candidates: Sequence[Candidate] = (), refit: bool = True) -> Survey:
        weights = self._state.weights.tolist()
        return Survey(
            defaults=weights[: self._classes],
            rules=self.rules,
            weights=weights[self._classes :],
            candidates=tuple(candidates),
            refit=refit,
            emphasis=self._emphasis,
        )

    def learn(self, survey: Survey, total: Floats) -> float:
        """Refit the weights, and take up the candidates that pay their price. Returns what these gained."""
        if len(total) != figure_count(survey):
            raise TaskError("The sites' figures do not fit the question. Do all parties run the same version?")
        figures = Figures.read(survey, total)
        if not self.is_open:
            self._open(figures.slopes)
            return 0.0
        if self._sites != len(self._federation.seats):  # what was measured on other rows no longer holds
            self._sites, self._trusted = len(self._federation.seats), replace(self._trusted, loss=np.inf)
            self._state = replace(self._state, forecast=None)
        limits = [seat.limits for seat in self._federation.seats.values()]
        figures, noise = steadied(figures, limits, self._state.forecast)
        if self._is_setback(figures, noise):
            self._state, self._step = replace(self._trusted, forecast=None), self._step / 4
            return float(bool(survey.candidates))  # they have had no fair hearing
        self._step = min(2 * self._step, LONGEST_STEP)
        self.fit = float(np.clip(1 - figures.entropy / self._entropy, 0, 1))
        return self._advance(survey, figures, noise)

    def _open(self, slopes: Floats) -> None:
        """Without rules, the defaults' slopes tell the classes' sizes.

        Blur and the rounding of the sites' sizes swamp a rare class, until the defaults are near enough to ask again.
        """
        defaults = self._state.weights
        sizes = np.maximum(slopes[: self._classes] + self._federation.rows * softmax(defaults), 2)
        if not defaults.any() and sizes.min() < _RARE * sizes.mean():
            self._state = _State((), np.log(sizes) - np.log(sizes).mean())
            return
        self.class_shares = tuple((sizes / sizes.sum()).round(2).tolist())
        if self._options.balanced:
            self._emphasis = tuple(np.maximum(sizes.min() / sizes, 1e-6).tolist())
            sizes = sizes * self._emphasis
        self._entropy = float(-sizes @ np.log(sizes / sizes.sum()) / np.log(self._classes))
        self._bits = min(self._entropy * np.log2(self._classes), sizes.sum())
        self._state = _State((), np.log(sizes) - np.log(sizes).mean())

    def _is_setback(self, figures: Figures, noise: Floats) -> bool:
        """A vote's loss is its entropy less each weight times its slope, so this check costs no further figure."""
        weights = self._state.weights
        loss = figures.entropy * np.log(self._classes) - weights @ figures.slopes[: len(weights)]
        error = 3 * np.sqrt(weights**2 @ noise[: len(weights)] + 1)
        if loss - error > _SETBACK * self._trusted.loss and self._state.weights is not self._trusted.weights:
            return True
        self._trusted = replace(self._state, loss=max(loss, 0) + error / 3)
        return False

    def _advance(self, survey: Survey, figures: Figures, noise: Floats) -> float:
        classes, rules, old = self._classes, survey.rules + survey.candidates, self._state.weights
        temper = _BLURRED if noise.any() else _EXACT
        ridges = self._conditions.ridges_of(classes, rules, self.shrinkage)
        quadratic = Quadratic(figures.slopes, figures.curvature, old, ridges, classes, self._step)
        prices = np.append(np.zeros(classes), self._prices(rules, temper))
        prices[: len(old)] *= temper.tenure
        gained = quadratic.select(prices, self.most_rules, max(_ADDITIONS, classes), temper.margin)
        weights, kept = quadratic.weights, quadratic.chosen
        step = weights - np.append(old, np.zeros(len(survey.candidates)))
        weights[:classes] -= weights[:classes].mean()  # only their differences matter
        signs = np.where((weights < 0) & (np.arange(len(weights)) >= classes), -1, 1)
        # With two classes, a negative weight is a vote for the other one.
        turned = [(c if sign > 0 else 1 - c, places) for (c, places), sign in zip(rules, signs[classes:], strict=True)]
        self._state = _State(
            tuple(rule for rule, stays in zip(turned, kept[classes:], strict=True) if stays),
            (weights * signs)[kept].clip(-MOST_WEIGHT, MOST_WEIGHT),
            Forecast.after(step, figures, noise).of(kept, signs) if noise.any() else None,
        )
        return gained

    def _prices(self, rules: Sequence[Candidate], temper: _Temper) -> Floats:
        left = 1 - self.fit
        lengths = np.array([self._conditions.price(p) + temper.join * left**2 * (len(p) - 1) for _, p in rules])
        filled = len(self.rules) / (_FIRST_RULES * (self._classes - 1))
        scale = (
            temper.price * min(1, temper.welcome + (1 - temper.welcome) * filled) * max(left**temper.ease, temper.floor)
        )
        prices: Floats = (_PRICE_A_RULE + lengths) * scale + _PRICE_A_BIT * self._bits
        return prices

    def rule_set(self) -> RuleSet:
        """With rounded weights, class by class and the weightiest first."""
        defaults, weights = np.split(self._state.weights, [self._classes])
        weighted = sorted(zip(self.rules, weights.round(1).tolist(), strict=True), key=lambda r: (r[0][0], -r[1]))
        rules = tuple(
            Rule(conditions=tuple(self._conditions[p] for p in places), consequent=self._labels[c], weight=weight)
            for (c, places), weight in weighted
            if weight > 0
        )
        rounded = dict(zip(self._labels, (defaults - defaults.min()).round(2).tolist(), strict=True))
        return RuleSet(rules=rules, logic=self._options.conjunction, defaults=rounded)
