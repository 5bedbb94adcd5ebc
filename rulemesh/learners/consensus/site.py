"""A site's half: figures about the shared vote, and the rules that would most improve it here."""

from functools import cached_property

import numpy as np

from rulemesh.contents.answers import Candidate
from rulemesh.contents.consensus import ConsensusQuestion
from rulemesh.contents.options import Options
from rulemesh.contents.task import Limits
from rulemesh.fuzzy.columns import Floats
from rulemesh.fuzzy.memberships import Memberships
from rulemesh.learners.consensus.conditions import list_conditions
from rulemesh.learners.consensus.figures import Standing, Surveyor
from rulemesh.learners.drafts import Draft, SumsDraft
from rulemesh.learners.rows import Sample


class ConsensusSite:
    def __init__(self, sample: Sample, options: Options, limits: Limits) -> None:
        self._sample, self._options = sample, options
        self._surveyor = Surveyor(sample, list_conditions(sample.vocabulary), options.conjunction)
        self._memberships = Memberships(sample.vocabulary, self._surveyor.conditions)

    def answer(self, question: ConsensusQuestion) -> Draft:
        standing = self._surveyor.standing(question.survey)
        proposals = self._search(standing)[: question.proposals] if question.proposals and len(self._sample) else []
        return SumsDraft(standing.tallies(), list(zip(proposals, self._surveyor.firing(proposals), strict=True)))

    @cached_property
    def _degrees(self) -> Floats:
        return self._memberships(self._sample.values[:, :: len(self._sample) // 5000 + 1])

    def _search(self, standing: Standing) -> list[Candidate]:
        m, variables, every = self._degrees, self._memberships.variables, len(self._sample) // 5000 + 1
        found: dict[Candidate, float] = {}
        for c, (g, p) in enumerate(zip(standing.residuals[:, ::every], standing.shares[:, ::every], strict=True)):
            h = p * (1 - p) * standing.counts[::every]
            g = g - h * g.sum() / (h.sum() + 0.3)
            beam: list[tuple[int, ...]] = [()]
            for _ in range(min(self._options.max_conditions, len(set(variables)))):
                f = np.array([m[list(rule)].prod(axis=0) for rule in beam])
                spread = (f * f * h) @ (m * m).T - ((f * h) @ m.T) ** 2 / (h.sum() + 0.3)
                gains = np.maximum((f * g) @ m.T, 0) ** 2 / (2 * spread + 0.6)
                for row, rule in zip(gains, beam, strict=True):
                    row[np.isin(variables, variables[list(rule)])] = 0
                level: dict[frozenset[int], tuple[int, ...]] = {}
                for flat in np.argsort(-gains, axis=None)[:200]:
                    parent, term = divmod(int(flat), len(m))
                    rule = tuple(sorted((*beam[parent], term)))
                    used = frozenset(variables[list(rule)])
                    if used not in level and len(level) < 5 and gains[parent, term] > 0:
                        level[used], found[c, rule] = rule, gains[parent, term] - len(rule)
                if not (beam := list(level.values())):
                    break
        return sorted(found, key=lambda rule: -found[rule])
