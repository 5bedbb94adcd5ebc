"""Algorithm 1.1 from end to end: a site's rows in, a rule set and its front of accuracy against size out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rulemesh.contents.options import Options
from rulemesh.contents.task import Limits
from rulemesh.fuzzy.columns import Floats, Ints
from rulemesh.fuzzy.inference import single_winner
from rulemesh.fuzzy.measures import measure_sums
from rulemesh.fuzzy.memberships import Firing
from rulemesh.fuzzy.model import Alternative
from rulemesh.fuzzy.rules import Rule, RuleSet
from rulemesh.learners.drafts import OfferDraft
from rulemesh.learners.evolutive.candidates import find_candidates
from rulemesh.learners.evolutive.fitness import Contest, Subset, cost
from rulemesh.learners.evolutive.patterns import class_totals, draw_patterns, encoded
from rulemesh.learners.evolutive.selection import select
from rulemesh.learners.rows import Sample

MOST_POINTS = 15
"""On the front. Each costs some of the guard's allowance."""
_CELLS = 500_000


def evolve(sample: Sample, options: Options, limits: Limits) -> OfferDraft:
    """The rule set is empty if no rule has a cohort and a consequent."""
    empty = RuleSet(rules=(), logic=options.conjunction, inference="winner")
    if not len(sample):
        return OfferDraft(empty)
    rng = np.random.default_rng(options.seed)
    patterns = draw_patterns(sample, options.balanced, limits.cohort, rng)
    candidates = find_candidates(patterns, options, limits.cohort)
    if not candidates.antecedents:
        return OfferDraft(empty)
    # The search must see the weights that the guard will let out, or rounding would bring ties that it never met.
    contest = Contest(replace(candidates, certainty=_rounded(candidates.certainty, limits)), patterns)
    most_rules = options.max_rules or max(20, 4 * len(list(patterns.by_class())))
    subsets = _one_of_each_size(contest, select(contest, min(most_rules, limits.allowance(len(sample), 2)), rng))
    if not subsets:
        return OfferDraft(empty)
    used = sorted(set().union(*subsets), key=lambda at: (candidates.consequents[at], -candidates.certainty[at], at))
    rules = [
        Rule(
            conditions=tuple(patterns.conditions[place] for place in candidates.antecedents[at]),
            consequent=sample.classes[candidates.consequents[at]],
            weight=0,
        )
        for at in used
    ]
    table = _WholeTable(sample, empty.model_copy(update={"rules": tuple(rules)}), options)
    front = table.front([np.flatnonzero(np.isin(used, subset)) for subset in subsets], limits)
    return OfferDraft(max(front, key=lambda point: _fitness(point, len(sample))).rule_set, front)


def _rounded(certainty: Floats, limits: Limits) -> Floats:
    step = 0.05 if limits.blur else 0.001
    rounded: Floats = (np.rint(certainty / step) * step).round(3)
    return rounded


def _one_of_each_size(contest: Contest, elite: list[Subset]) -> list[Subset]:
    """From small to large. A long front is thinned evenly, but keeps its fittest."""
    by_fitness = sorted(elite, key=contest.fitness)
    subsets = sorted({len(subset): subset for subset in by_fitness}.values(), key=len)
    shown = np.linspace(0, len(subsets) - 1, MOST_POINTS - 1).round()
    return [subset for at, subset in enumerate(subsets) if at in shown or subset == by_fitness[-1]]


def _fitness(point: Alternative, rows: int) -> float:
    rules = point.rule_set.rules
    return float(point.training_accuracy * rows - cost(rows, len(rules), sum(len(rule.conditions) for rule in rules)))


class _WholeTable:
    """The search may have seen only some of the rows. The weights and accuracies that are shown come from all."""

    def __init__(self, sample: Sample, pool: RuleSet, options: Options) -> None:
        self._sample, self._pool, self._certainty = sample, pool, options.certainty
        self._consequents = np.array([sample.classes.index(rule.consequent) for rule in pool.rules])
        counts = np.bincount(sample.labels, minlength=len(sample.classes))
        self._class_weights = class_totals(sample, options.balanced) / np.maximum(counts, 1)

    def front(self, subsets: list[Ints], limits: Limits) -> list[Alternative]:
        """Those of the pool's subsets that are more accurate than every smaller one."""
        weights = _rounded(self._certainty_factors(), limits)
        rules = [
            rule.model_copy(update={"weight": w}) for rule, w in zip(self._pool.rules, weights.tolist(), strict=True)
        ]
        front: list[Alternative] = []
        for subset, accuracy in zip(subsets, self._accuracies(subsets, weights).tolist(), strict=True):
            if not front or accuracy > front[-1].training_accuracy:
                rule_set = self._pool.model_copy(update={"rules": tuple(rules[at] for at in subset if weights[at])})
                front.append(Alternative(rule_set=rule_set, training_accuracy=accuracy))
        return front

    def _certainty_factors(self) -> Floats:
        classes = np.arange(len(self._sample.classes))
        sums = np.sum([firing @ (labels[:, None] == classes) for firing, labels in self._blocks()], axis=0)
        measures = measure_sums(sums * self._class_weights, len(self._sample), self._certainty)
        factors: Floats = measures.certainty * (measures.consequents == self._consequents)
        return factors

    def _accuracies(self, subsets: list[Ints], weights: Floats) -> Floats:
        right = np.zeros(len(subsets))
        for firing, labels in self._blocks():
            strengths = firing * weights[:, None]
            for at, subset in enumerate(subsets):
                named = np.unique(self._consequents[subset])
                by_class = [strengths[subset[self._consequents[subset] == label]].max(axis=0) for label in named]
                winners = single_winner(np.array(by_class))
                right[at] += self._class_weights[labels] @ ((winners >= 0) & (named[winners.clip(0)] == labels))
        return (right / len(self._sample)).round(9)

    def _blocks(self) -> Iterator[tuple[Floats, Ints]]:
        vocabulary = self._sample.vocabulary.only(self._pool.variables())
        firing, size = Firing(vocabulary, self._pool), max(_CELLS // len(self._pool.rules), 1000)
        for start in range(0, len(self._sample), size):
            rows = slice(start, start + size)
            yield firing(encoded(self._sample, vocabulary, rows)), self._sample.labels[rows]
