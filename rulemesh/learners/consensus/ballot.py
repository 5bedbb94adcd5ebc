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
from rulemesh.learners.consensus.prices import BLURRED, EXACT, Tariff
from rulemesh.learners.consensus.selection import LONGEST_STEP, Quadratic
from rulemesh.learners.plans import Federation

OPENING_SURVEYS = 2
_RARE = 0.3
"""Of an equal share of the rows."""
_SHRINKAGE, _MOST_SHRINKAGE = 80.0, 20.0
_ADDITIONS = 4
"""At most this many rules, or one a class, join in one step, since the quadratic holds only nearby."""
_SETBACK = 1.2
"""A step that leaves more than this many times the least loss so far is taken back."""
_BELIEVABLE, _HALVINGS = 0.8, 4
"""A step that promises more than this share of the loss has left the quadratic's range, and is halved."""


@dataclass(frozen=True)
class _State:
    rules: tuple[Candidate, ...]
    weights: Floats
    """The defaults' and then the rules'."""
    forecast: Forecast | None = None
    loss: float = np.inf
    """The least that has been measured up to this state."""


class Ballot:
    """Ask the sites `survey(...)`, and hand the total of their figures to `learn`.

    The first `OPENING_SURVEYS`, or those until it `is_open`, take no candidates.
    """

    def __init__(self, conditions: ConditionList, classes: tuple[str, ...], options: Options, federation: Federation):
        self.most_rules = options.max_rules or int(np.clip(5 * len(classes), 20, 200))
        self.fit = 0.0
        """The share of the class's uncertainty that the rules can explain."""
        self.class_shares: tuple[float, ...] = ()
        self._conditions, self._labels, self._options, self._federation = conditions, classes, options, federation
        self._classes = len(classes)
        self._state = self._trusted = _State((), np.zeros(len(classes)))
        self._sites = len(federation.seats)
        self._step = LONGEST_STEP
        self._emphasis: tuple[float, ...] = ()
        self._bits = self._first_loss = 0.0

    @property
    def rules(self) -> tuple[Candidate, ...]:
        return self._state.rules

    @property
    def is_open(self) -> bool:
        return self._first_loss > 0

    @property
    def shrinkage(self) -> float:
        """Where the classes overlap much, true weights are small, and a heavy one is more likely to be chance."""
        return min(1 + _SHRINKAGE * (1 - self.fit) ** 3, _MOST_SHRINKAGE)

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
        loss = figures.loss(self._state.weights, self._classes)
        if self._is_setback(loss, noise):
            self._state, self._step = replace(self._trusted, forecast=None), self._step / 4
            return float(bool(survey.candidates))  # they have had no fair hearing
        self._step = min(2 * self._step, LONGEST_STEP)
        self.fit = self._fit_within_reach(figures, loss)
        return self._advance(survey, figures, noise, loss)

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
        self._first_loss = float(-sizes @ np.log(sizes / sizes.sum()))
        self._bits = min(self._first_loss / np.log(2), sizes.sum())
        self._state = _State((), np.log(sizes) - np.log(sizes).mean())

    def _is_setback(self, loss: float, noise: Floats) -> bool:
        weights = self._state.weights
        error = float(np.sqrt(weights**2 @ noise[: len(weights)] + 1))
        if loss - 3 * error > _SETBACK * self._trusted.loss and weights is not self._trusted.weights:
            return True
        self._trusted = replace(self._state, loss=min(loss + error, self._trusted.loss))
        return False

    def _fit_within_reach(self, figures: Figures, loss: float) -> float:
        """That of a refit without shrinkage, or shrinkage would keep the fit low and so sustain itself."""
        weights, own = self._state.weights, figures.first(len(self._state.weights))
        ridges = self._conditions.ridges_of(self._classes, self.rules, 1)
        refitted = Quadratic(own.slopes, own.curvature, weights, ridges, self._classes).weights
        left = loss - min(own.gain(refitted - weights), loss / 2)
        return float(np.clip(1 - left / self._first_loss, 0, 1))

    def _select(self, survey: Survey, figures: Figures, tariff: Tariff, loss: float) -> tuple[Quadratic, float]:
        """The quadratic with the rules that stay, and what the candidates gained."""
        classes, old = self._classes, self._state.weights
        ridges = self._conditions.ridges_of(classes, survey.rules + survey.candidates, self.shrinkage)
        prices = tariff.prices(survey.rules, survey.candidates, self.fit)
        for halvings in range(_HALVINGS + 1):
            quadratic = Quadratic(figures.slopes, figures.curvature, old, ridges, classes, self._step / 2**halvings)
            gained = quadratic.select(prices, self.most_rules, max(_ADDITIONS, classes), tariff.margin)
            if figures.gain(quadratic.change) <= _BELIEVABLE * loss:
                break
        return quadratic, gained

    def _advance(self, survey: Survey, figures: Figures, noise: Floats, loss: float) -> float:
        classes, rules = self._classes, survey.rules + survey.candidates
        tariff = Tariff(BLURRED if noise.any() else EXACT, self._conditions, classes, self._bits)
        quadratic, gained = self._select(survey, figures, tariff, loss)
        weights, kept = quadratic.weights, quadratic.chosen
        weights[:classes] -= weights[:classes].mean()  # only their differences matter
        signs = np.where((weights < 0) & (np.arange(len(weights)) >= classes), -1, 1)
        # With two classes, a negative weight is a vote for the other one.
        turned = [(c if sign > 0 else 1 - c, places) for (c, places), sign in zip(rules, signs[classes:], strict=True)]
        self._state = _State(
            tuple(rule for rule, stays in zip(turned, kept[classes:], strict=True) if stays),
            (weights * signs)[kept].clip(-MOST_WEIGHT, MOST_WEIGHT),
            Forecast.after(quadratic.change, figures, noise).of(kept, signs) if noise.any() else None,
        )
        return gained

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
