"""The mediator's weighted vote: its rules and weights, and how summed figures change them."""

from collections.abc import Sequence

import numpy as np

from rulemesh.contents.answers import Candidate
from rulemesh.contents.consensus import MOST_RULES, MOST_WEIGHT, Survey
from rulemesh.contents.options import Options
from rulemesh.fuzzy.columns import Floats
from rulemesh.fuzzy.rules import Condition, Rule, RuleSet
from rulemesh.learners.consensus.figures import DOUBT
from rulemesh.learners.consensus.selection import Quadratic
from rulemesh.learners.plans import Federation

RIDGE = 0.3


class Ballot:
    """Ask the sites `survey(...)`, and hand the total of their figures to `learn`."""

    def __init__(self, classes: int, options: Options, federation: Federation) -> None:
        self.rules: tuple[Candidate, ...] = ()
        self.fit = 0.0
        self.most_rules = options.max_rules or min(max(15, 4 * classes), MOST_RULES)
        self._classes, self._federation, self._balanced = classes, federation, options.balanced
        self._weights = np.zeros(classes)
        self._emphasis: tuple[float, ...] = ()
        self._rows = 0.0

    @property
    def refit_cost(self) -> int:
        """The allowance that a survey takes; each candidate takes one more."""
        return self._classes - 1 + len(self.rules)

    def survey(self, candidates: Sequence[Candidate] = ()) -> Survey:
        weights = self._weights.tolist()
        return Survey(
            defaults=weights[: self._classes],
            rules=self.rules,
            weights=weights[self._classes :],
            candidates=candidates,
            emphasis=self._emphasis,
        )

    def learn(self, survey: Survey, figures: Floats) -> float:
        """Refit the weights, and take up the candidates that pay for their length. Returns what these gained."""
        classes, rules = self._classes, survey.rules + survey.candidates
        size = classes + len(rules)
        slopes = np.append(-figures[: classes - 1].sum(), figures[: size - 1])
        if not self._rows:
            self._start(slopes[:classes])
            return 0.0
        self.fit = float(np.clip(1 - figures[-1] / self._entropy, 0, 1))
        curvature = np.zeros((size, size))
        curvature[np.triu_indices(size)] = figures[size - 1 : -1] / DOUBT
        curvature += np.triu(curvature, 1).T
        seats = self._federation.seats.values()
        if blur := max(seat.limits.blur for seat in seats):
            values, vectors = np.linalg.eigh(curvature)
            curvature = (vectors * np.abs(values)) @ vectors.T
            curvature += np.diag(0.1 * blur**2 * (curvature.diagonal() + len(seats)))
        weights = np.append(self._weights, np.zeros(len(survey.candidates)))
        quadratic = Quadratic(curvature + RIDGE * np.eye(size), slopes + curvature @ weights, len(self._weights))
        prices = np.array([0] * classes + [len(c) + 1.5 + 0.002 * self._rows / classes for _, c in rules])
        gained = quadratic.select(prices * bool(survey.candidates), classes, self.most_rules, max(2, classes))
        self.rules = tuple(rule for rule, kept in zip(rules, quadratic.chosen[classes:], strict=True) if kept)
        self._weights = quadratic.weights[quadratic.chosen].clip(-MOST_WEIGHT, MOST_WEIGHT)
        return gained

    def _start(self, slopes: Floats) -> None:
        """With no weights at all, the defaults' slopes tell the classes' sizes."""
        sizes = np.maximum(slopes + self._federation.rows / self._classes, 2)
        if self._balanced:
            self._emphasis = tuple(np.maximum(sizes.min() / sizes, 1e-6).tolist())
            sizes = sizes * self._emphasis
        self._rows = float(sizes.sum())
        self._entropy = -(sizes * np.log(sizes / self._rows)).sum() / np.log(self._classes)
        self._weights = np.log(sizes) - np.log(sizes).mean()

    def rule_set(self, conditions: Sequence[Condition], classes: tuple[str, ...], options: Options) -> RuleSet:
        """With rounded weights, class by class and the weightiest first."""
        defaults = self._weights[: self._classes] - self._weights[: self._classes].min()
        weighted = sorted(zip(self.rules, self._weights[self._classes :], strict=True), key=lambda r: (r[0][0], -r[1]))
        rules = tuple(
            Rule(conditions=tuple(conditions[p] for p in places), consequent=classes[c], weight=round(weight, 1))
            for (c, places), weight in weighted
            if round(weight, 1) > 0
        )
        return RuleSet(
            rules=rules, logic=options.conjunction, defaults=dict(zip(classes, defaults.round(2).tolist(), strict=True))
        )
