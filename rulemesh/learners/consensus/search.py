"""The rules that would most improve a vote on some rows: new ones by beam search, and variants of its own."""

from collections import defaultdict

import numpy as np

from rulemesh.contents.answers import Candidate
from rulemesh.fuzzy.columns import Floats
from rulemesh.learners.consensus.conditions import Places
from rulemesh.learners.consensus.extension import BARRED, LEAST_DOUBT, Extender
from rulemesh.learners.consensus.standing import Standing, Vote

_BEAM = 5
_KEPT_OF_TWO, _KEPT_OF_MANY = 10, 5
"""New rules kept for each class."""
_VARIANTS, _MOST_VARIANTS = 2, 20
"""For each of the vote's rules, and in all."""
_REACH = 4.0


class Search:
    def __init__(self, vote: Vote, standing: Standing, extender: Extender, longest: int, shrinkage: float) -> None:
        self._shrinkage = shrinkage
        self._vote, self._standing, self._extender, self._longest = vote, standing, extender, longest
        self._conditions = extender.conditions
        self._ridges = self._conditions.ridges_of(vote.classes, vote.survey.rules, shrinkage)
        self._weights, self._residuals = self._refitted()

    def shortlist(self) -> list[Candidate]:
        """The most promising of each kind first."""
        have = set(self._vote.survey.rules)
        return [rule for rule in dict.fromkeys([*self._new_rules(have), *self._variants(have)]) if rule not in have]

    def _refitted(self) -> tuple[Floats, Floats]:
        """The weights and residuals after a Newton step, lest the search find what a refit would mend anyway."""
        vote, standing, ridges = self._vote, self._standing, self._ridges
        step = np.linalg.solve(standing.curvature() + np.diag(ridges + 0.01), standing.slopes() - ridges * vote.weights)
        shift = vote.scores(standing.firing, step.astype(np.float32))
        shift -= (standing.shares * shift).sum(axis=0)
        return vote.weights + step.astype(np.float32), standing.residuals - standing.shares * standing.counts * shift

    def _new_rules(self, have: set[Candidate]) -> list[Candidate]:
        gains: dict[Candidate, float] = {}
        beam: list[Candidate] = [(consequent, ()) for consequent in range(self._vote.classes)]
        for _ in range(self._longest):
            level = self._grown(beam)
            gains |= level
            if not (beam := list(level)):
                break
        ranked = sorted(gains.keys() - have, key=lambda rule: (-gains[rule], rule))
        most = _KEPT_OF_TWO if self._vote.classes == 2 else _KEPT_OF_MANY
        taken: defaultdict[int, list[int]] = defaultdict(list)
        kept = []
        for consequent, places in ranked:  # a class's best, and the best of each length
            if len(taken[consequent]) < most or len(places) not in taken[consequent]:
                taken[consequent].append(len(places))
                kept.append((consequent, places))
        return kept

    def _grown(self, beam: list[Candidate]) -> dict[Candidate, float]:
        """For each class, the best rules that are one condition longer and speak of different variables."""
        consequents = np.array([consequent for consequent, _ in beam])
        parents = [places for _, places in beam]
        gains, places = self._extender.best(
            parents, self._residuals[consequents], self._standing.doubt[consequents], _REACH, self._shrinkage
        )
        level, variables = {}, self._conditions.variables
        for consequent in range(self._vote.classes):
            own = np.flatnonzero(consequents == consequent)
            rows, choices = np.divmod(np.argsort(-gains[own], axis=None)[: 3 * _BEAM], gains.shape[1])
            rows = own[rows]
            seen: set[frozenset[int]] = set()
            for row, gain, place in zip(
                rows.tolist(), gains[rows, choices].tolist(), places[rows, choices].tolist(), strict=True
            ):
                rule = _with(parents[row], place)
                if (spoken := frozenset([variables[p] for p in rule])) not in seen and gain > -BARRED / 100:
                    seen.add(spoken)
                    level[consequent, rule] = gain
                    if len(seen) == _BEAM:
                        break
        return level

    def _variants(self, have: set[Candidate]) -> list[Candidate]:
        """The vote's rules with a condition replaced, added or dropped, judged as if the rule itself were gone."""
        rules, classes = self._vote.survey.rules, self._vote.classes
        parents = [
            (number, places[:out] + places[out + 1 :])
            for number, (_, places) in enumerate(rules)
            for out in range(len(places) + (len(places) < self._longest))
        ]
        if not parents:
            return []
        residuals, doubt, present = self._without_each()
        numbers = np.array([number for number, _ in parents])
        gains, places = self._extender.best(
            [rest for _, rest in parents], residuals[numbers], doubt[numbers], np.inf, self._shrinkage
        )
        top = np.arange(len(parents))[:, None], np.argsort(-gains, axis=1)[:, :2]
        options: list[dict[Candidate, float]] = [{} for _ in rules]
        for (number, rest), own_gains, own_places in zip(
            parents, gains[top].tolist(), places[top].tolist(), strict=True
        ):
            for gain, place in zip(own_gains, own_places, strict=True):
                if (rule := (rules[number][0], _with(rest, place))) not in have and gain > -BARRED / 100:
                    options[number][rule] = gain - present[number]
        best = [pair for own in options for pair in sorted(own.items(), key=lambda pair: -pair[1])[:_VARIANTS]]
        changed = [rule for rule, _ in sorted(best, key=lambda pair: -pair[1])[:_MOST_VARIANTS]]
        return changed + [(rules[number][0], rest) for number, rest in parents if rest and classes == 2]

    def _without_each(self) -> tuple[Floats, Floats, list[float]]:
        """Rules by rows: the residuals and the doubt if each rule were gone; and what it would gain by coming back."""
        classes, standing = self._vote.classes, self._standing
        firing, doubt = standing.firing[classes:], standing.doubt[standing.consequents[classes:]]
        centred = firing - (np.vecdot(firing, doubt) / (doubt.sum(axis=1) + LEAST_DOUBT))[:, None]
        leverage = doubt * centred
        residuals = self._residuals[standing.consequents[classes:]] + leverage * self._weights[classes:, None]
        gains = np.maximum(np.vecdot(residuals, firing), 0) ** 2 / (
            2 * (np.vecdot(leverage, centred) + self._ridges[classes:])
        )
        prices = [self._extender.price(places) for _, places in self._vote.survey.rules]
        return residuals, doubt, (gains - prices).tolist()


def _with(rule: Places, place: int) -> Places:
    return tuple(sorted((*rule, place)))
