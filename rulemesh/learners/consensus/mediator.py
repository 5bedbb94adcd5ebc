"""The mediator's half: gather the sites' proposals, have them scored, and keep those that pay their price."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, zip_longest

import numpy as np

from rulemesh.contents.agreement import Agreement
from rulemesh.contents.answers import Candidate, Sums, total
from rulemesh.contents.consensus import MOST_CANDIDATES, Improve
from rulemesh.contents.rounds import Progress
from rulemesh.contents.task import Task
from rulemesh.errors import TaskError
from rulemesh.fuzzy.model import Member, Model
from rulemesh.learners.consensus.ballot import OPENING_SURVEYS, Ballot
from rulemesh.learners.consensus.conditions import ConditionList
from rulemesh.learners.plans import Federation, Plan, SitesChanged

_MOST_TURNS_ALONE, _MOST_TURNS = 9, 20
_PATIENCE = 3
"""Turns without a gain before a federation stops. Each turn brings only a few of the sites' ideas."""
_BATCH_SHARE, _LEAST_BATCH, _MOST_BATCH = 0.08, 6, 50
"""Of the allowance, for one turn's candidates."""
_LEAST_PROPOSALS, _MOST_PROPOSERS = 3, 16
_LAST_REFITS = 2


def reach_consensus(task: Task, federation: Federation, agreement: Agreement) -> Plan[Model]:
    session = _Session(task, federation, agreement)
    ballot = session.ballot
    yield from session.start()
    idle = 0
    for _ in range(_MOST_TURNS_ALONE if session.is_alone else _MOST_TURNS):
        if session.room() <= 0 or idle >= (1 if session.is_alone else _PATIENCE):
            break
        candidates = yield from session.gather()
        idle = 0 if candidates and (yield from session.score(candidates)) else idle + 1
        if not idle:
            rules = ballot.rule_set().rules
            yield Progress(stage="learning", message=f"Rules so far: {len(rules)}", rules=rules, fit=ballot.fit)
    for _ in range(1 if session.is_alone else _LAST_REFITS):
        yield from session.score(())
    member = Member(rule_set=ballot.rule_set())
    return Model(target=task.target, classes=agreement.classes, members=(member,), vocabulary=agreement.vocabulary)


class _Session:
    """Puts the ballot's surveys to the sites, within the allowance."""

    def __init__(self, task: Task, federation: Federation, agreement: Agreement) -> None:
        self._federation, self._classes, self._longest = federation, len(agreement.classes), task.options.max_conditions
        self._conditions = ConditionList(agreement.vocabulary)
        self.ballot = Ballot(self._conditions, agreement.classes, task.options, federation)
        self.is_alone = len(federation.seats) == 1 and not any(seat.limits.blur for seat in federation.seats.values())
        """One table without a guard, where figures are exact and cost nothing."""
        share = int(np.clip(self._allowance() * _BATCH_SHARE, _LEAST_BATCH, max(_MOST_BATCH, 3 * self._classes)))
        self._batch = MOST_CANDIDATES if self.is_alone else min(share, MOST_CANDIDATES)
        self._proposers = min(self._batch, _MOST_PROPOSERS)
        self._scored: list[set[Hashable]] = [set()]
        self._barred: set[Hashable] = set()
        """Scored before a site was lost. A second total would differ from the first by that site's figures."""
        self._turn = 0

    def room(self) -> int:
        """How many candidates the allowance can pay for, with a refit kept in hand."""
        return min(self._batch, self._allowance() - 2 * self.ballot.refit_cost - max(3, self._classes))

    def start(self) -> Plan[None]:
        if self.room() <= 0:
            raise TaskError("The sites' allowance is too small to score any rule. Try the evolutive learner.")
        for _ in range(OPENING_SURVEYS):
            if not self.ballot.is_open:
                yield from self.score(())

    def gather(self) -> Plan[list[Candidate]]:
        """The sites' proposals, as many as can be scored."""
        sites = self._in_line()
        proposers, resting = sites[: self._proposers], tuple(sites[self._proposers :])
        survey = self.ballot.survey(refit=self.is_alone)
        shares = self.ballot.class_shares if len(sites) > 1 else ()
        each = int(np.clip(self._batch // len(proposers) + 1, _LEAST_PROPOSALS, MOST_CANDIDATES))
        try:
            answers = yield Improve(
                survey=survey, proposals=each, resting=resting, class_shares=shares, shrinkage=self.ballot.shrinkage
            )
        except SitesChanged:
            self._bar_the_scored()
            return []
        if survey.refit:
            self.ballot.learn(survey, total(answers.values()))
        return self._fresh(self._in_turn([answers[site] for site in proposers]))[: max(self.room(), 0)]

    def score(self, candidates: Sequence[Candidate]) -> Plan[float]:
        """Refit the weights. Returns what the candidates gained."""
        self._scored.append({self._key(rule) for rule in candidates})
        while self._allowance() >= self.ballot.refit_cost + len(candidates):
            survey = self.ballot.survey(candidates)
            try:
                answers = yield Improve(survey=survey)
            except SitesChanged:
                self._bar_the_scored()
                candidates = ()
            else:
                return self.ballot.learn(survey, total(answers.values()))
        return 0.0

    def _in_line(self) -> list[str]:
        """The sites that have rows, the largest first. Among more than can propose at once, the lead passes on."""
        seats = self._federation.seats
        sites = sorted((site for site in seats if seats[site].rows), key=lambda site: (-seats[site].rows, site))
        first = self._turn * self._proposers % len(sites) if len(sites) > self._proposers else 0
        self._turn += 1
        return sites[first:] + sites[:first]

    def _in_turn(self, answers: Sequence[Sums]) -> list[Candidate]:
        """Every site's best before any site's second."""
        ranks = zip_longest(*(answer.proposals for answer in answers))
        return [(rule[0], tuple(sorted(rule[1]))) for rule in chain(*ranks) if rule and self._is_sound(rule)]

    def _is_sound(self, rule: Candidate) -> bool:
        consequent, places = rule
        if consequent >= self._classes or max(places) >= len(self._conditions):
            return False
        return len({self._conditions.variables[place] for place in places}) == len(places) <= self._longest

    def _fresh(self, proposed: Iterable[Candidate]) -> list[Candidate]:
        """Each once, and none that the vote has or that has just been paid for."""
        stale = {*map(self._key, self.ballot.rules), *self._barred, *(() if self.is_alone else self._scored[-1])}
        fresh: dict[Hashable, Candidate] = {}
        for rule in proposed:
            fresh.setdefault(self._key(rule), rule)
        return [rule for key, rule in fresh.items() if key not in stale]

    def _key(self, rule: Candidate) -> Hashable:
        """Rules that say the same share a key: opposite lone conditions, and a rule for either of two classes."""
        consequent, places = rule
        if len(places) == 1:
            places = (self._conditions.either_way(places[0]),)
        return places if self._classes == 2 else (consequent, places)

    def _bar_the_scored(self) -> None:
        self._barred.update(*self._scored)

    def _allowance(self) -> int:
        return self._federation.allowance_left(self._classes)
