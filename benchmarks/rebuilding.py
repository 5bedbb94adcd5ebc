"""How much of one two-valued column a mediator can rebuild from all it saw in a task, given every other column.

Once the questions are known, each figure is a sum of one contribution a row, and a row's contribution depends on the
hidden column only through that row's own value. So the figures are noisy linear equations in the hidden values. The
fit is given more than a real mediator has: which site holds each row, each figure's exact noise level, and which
figures a site withheld.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import linalg
from scipy.special import expit, logit

from rulemesh.contents.agreement import Agreement
from rulemesh.contents.answers import Sums, total
from rulemesh.contents.consensus import Improve
from rulemesh.contents.rounds import Round
from rulemesh.contents.task import Task
from rulemesh.fuzzy.columns import Categories, Column, Floats, Numbers
from rulemesh.fuzzy.inference import Predictor
from rulemesh.fuzzy.model import Model
from rulemesh.fuzzy.vocabulary import match_labels
from rulemesh.guard.blur import noise_level
from rulemesh.guard.gate import Gate
from rulemesh.learners.consensus.conditions import ConditionList
from rulemesh.learners.consensus.figures import DOUBT, Slopes, Surveyor
from rulemesh.learners.drafts import RuleSums, Tally
from rulemesh.learners.rows import Sample

_ROUNDING = 0.01
"""The error of a figure that is not blurred."""
_PROPOSED, _PROPOSED_SPREAD = 2.5, 1.5
"""A proposal tells that the rule's slope at that site is about this many standard errors, give or take."""


@dataclass
class Transcript:
    """What the mediator saw. Pass `watch` to `simulate`."""

    agreement: Agreement | None = None
    rounds: list[tuple[Improve, Mapping[str, Sums]]] = field(default_factory=list)
    _asked: object = None

    def watch(self, step: object) -> None:
        if isinstance(step, Round):
            self.agreement, self._asked = step.agreement or self.agreement, step.question
        elif isinstance(step, Mapping) and isinstance(self._asked, Improve):
            self.rounds.append((self._asked, step))


def _contributions(tally: Tally) -> Floats:
    """Figures by rows."""
    if isinstance(tally, RuleSums):
        return tally.firing * tally.values
    if isinstance(tally, Slopes):
        return np.hstack([part.firing * part.residuals[part.consequents] for _, part in tally.reading.blocks()])[1:]
    rows = tally.standing
    first, second = np.tril_indices(len(rows.firing))
    shares, same = rows.shares[rows.consequents], rows.consequents[first] == rows.consequents[second]
    pairs = rows.firing[first] * rows.firing[second] * shares[first] * (same[:, None] - shares[second])
    contributions = DOUBT * rows.counts * pairs
    np.testing.assert_allclose(contributions.sum(axis=1), tally.sums(), rtol=1e-2, atol=1e-2)
    return contributions


def _filled(column: Column, value: str) -> Column:
    if isinstance(column, Numbers):
        return Numbers(column.name, np.where(column.known(), float(value), np.nan))
    return Categories(column.name, np.where(column.known(), 0, -1), (value,))


class _Site:
    """A site's rows as they are, and as they would be with each of the two values in every row."""

    def __init__(self, gate: Gate, task: Task, agreement: Agreement, key: str, values: tuple[str, ...]) -> None:
        self.limits, self.sample = gate.policy, gate.grant(task).rows.sample(agreement)
        self.hides_class = key == task.target
        self.truth = match_labels(self.sample.columns[key], values)
        self.twins = [self._twin(key, value, place) for place, value in enumerate(values)]
        conditions = ConditionList(agreement.vocabulary)
        self._surveyors = [
            Surveyor(rows, conditions, task.options.conjunction, self.limits) for rows in (self.sample, *self.twins)
        ]

    def _twin(self, key: str, value: str, place: int) -> Sample:
        if self.hides_class:
            return replace(self.sample, labels=np.full(len(self.sample), place))
        return replace(self.sample, columns=self.sample.columns | {key: _filled(self.sample.columns[key], value)})

    def prior(self, model: Model) -> Floats:
        """The chance of the second value by the final model alone, given how common each value is."""
        rows = np.arange(len(self.sample))
        likely = [Predictor(model).decide(twin.columns).probabilities[twin.labels, rows] for twin in self.twins]
        return likely[1] / (likely[0] + likely[1])

    def equations(self, question: Improve) -> tuple[Floats, Floats, Floats, np.ndarray]:
        """Slopes in the hidden values, offsets and noise variances; and which figures can depend on these values."""
        parts = []
        for real, *twins in zip(*(s.tallies(question.survey) for s in self._surveyors), strict=True):
            shown = real.cohorts() >= self.limits.cohort
            telling = real.class_dependent or not self.hides_class
            first, second = (
                _contributions(t) * shown[:, None] if telling else np.zeros((0, len(self.sample))) for t in twins
            )
            noise = (noise_level(real, self.limits) * shown)[: len(first)] ** 2
            parts.append((second - first, first.sum(axis=1), noise, np.full(len(shown), telling)))
        return tuple(np.concatenate(part) for part in zip(*parts, strict=True))

    def hints(self, question: Improve, answer: Sums) -> tuple[Floats, Floats]:
        """Its proposals as equations with unit noise."""
        survey = question.survey.model_copy(update={"candidates": answer.proposals})
        real, first, second = (surveyor.tallies(survey)[0] for surveyor in self._surveyors)
        own = slice(-len(answer.proposals), None)
        error = np.sqrt(real.squares()[own] + 0.25)
        slopes = (_contributions(second) - _contributions(first))[own] / (error * _PROPOSED_SPREAD)[:, None]
        return slopes, (_PROPOSED - first.sums()[own] / error) / _PROPOSED_SPREAD


def _observations(sites: Mapping[str, _Site], seen: Transcript, proposals: bool) -> Iterator[tuple[Floats, Floats]]:
    """Blocks of equations over all sites' rows, scaled to unit noise."""
    ends = np.cumsum([len(site.sample) for site in sites.values()])
    span = {name: slice(end - len(site.sample), end) for (name, site), end in zip(sites.items(), ends, strict=True)}

    def widened(slopes: Mapping[str, Floats]) -> Floats:
        block = np.zeros((len(next(iter(slopes.values()))), ends[-1]), np.float32)
        for name, own in slopes.items():
            block[:, span[name]] = own
        return block

    for question, answers in seen.rounds:
        masked = any(answer.masked for answer in answers.values())
        groups = [list(answers)] if masked else [[name] for name in answers]
        for group in groups if question.survey.wants_figures else []:
            slopes, offsets, noise, telling = zip(*(sites[name].equations(question) for name in group), strict=True)
            error = np.sqrt(sum(noise) + _ROUNDING**2)
            figures = total(answers[name] for name in group)[telling[0]]
            yield widened(dict(zip(group, slopes, strict=True))) / error[:, None], (figures - sum(offsets)) / error
        for name, answer in answers.items():
            if proposals and answer.proposals:
                slopes, targets = sites[name].hints(question, answer)
                yield widened({name: slopes}), targets


def posterior(prior: Floats, slopes: Floats, targets: Floats, steps: int) -> Floats:
    """Expectation propagation for 0/1 unknowns under `slopes @ x = targets + unit noise`.

    The first step is the Bayesian linear fit that starts from `prior`; later ones use that each unknown is 0 or 1.
    """
    if len(slopes) > slopes.shape[1]:
        reduced = linalg.qr(np.column_stack([slopes, targets]), mode="r")[0][: slopes.shape[1]]
        slopes, targets = reduced[:, :-1], reduced[:, -1]
    mean, variance = prior, prior * (1 - prior)
    for _ in range(steps):
        root = linalg.cholesky((slopes * variance) @ slopes.T + np.eye(len(slopes)), lower=True)
        whitened = linalg.solve_triangular(root, slopes, lower=True)
        pull = linalg.solve_triangular(root, targets - slopes @ mean, lower=True) @ whitened
        reach = np.square(whitened).sum(axis=0)
        precision = reach / np.maximum(1 - variance * reach, 1e-9)
        evidence = precision * mean + pull * (1 + precision * variance)
        belief = expit(logit(prior) + evidence - precision / 2).clip(1e-4, 1 - 1e-4)
        fresh = 1 / np.maximum(1 / (belief * (1 - belief)) - precision, 1)
        mean = (mean + belief * (1 + precision * fresh) - evidence * fresh) / 2
        variance = (variance + fresh) / 2
    return belief


def rebuild(task: Task, gates: list[Gate], seen: Transcript, model: Model, key: str) -> dict[str, float]:
    """The percentage of the column's values that each method gets right. `model` is the baseline."""
    present = {label for gate in gates for label in gate.table.columns[key].as_categories().labels}
    values = model.classes if key == task.target else tuple(sorted(present))
    sites = {gate.site: _Site(gate, task, seen.agreement, key, values) for gate in gates}
    truth = np.concatenate([site.truth for site in sites.values()])
    prior = np.concatenate([site.prior(model) for site in sites.values()]).clip(1e-3, 1 - 1e-3)
    if key != task.target:
        prior = expit(logit(prior) + logit(np.mean(truth[truth >= 0])))
    guesses = {"model": prior}
    for method, proposals in {"figures": False, "figures and proposals": True}.items():
        slopes, targets = (np.concatenate(part) for part in zip(*_observations(sites, seen, proposals), strict=True))
        used = slopes.any(axis=1)
        guesses[method] = posterior(prior, slopes[used].astype(float), targets[used], steps=6) if used.any() else prior
    return {
        method: 100 * float(np.mean((guess > 0.5)[truth >= 0] == truth[truth >= 0]))
        for method, guess in guesses.items()
    }
