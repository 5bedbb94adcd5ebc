"""`merged`: one small weighted vote, chosen from all sites' rules and reweighted on figures from every site."""

from collections.abc import Sequence
from itertools import zip_longest

from rulemesh.contents.agreement import Agreement
from rulemesh.contents.answers import Candidate, total
from rulemesh.contents.committee import MOST_CONDITIONS, Reweigh
from rulemesh.contents.options import Options
from rulemesh.contents.rounds import Progress
from rulemesh.errors import TaskError
from rulemesh.fuzzy.model import Member
from rulemesh.fuzzy.rules import Condition, RuleSet
from rulemesh.learners.consensus.ballot import OPENING_SURVEYS, Ballot
from rulemesh.learners.consensus.conditions import ConditionList
from rulemesh.learners.plans import Federation, Plan, SitesChanged

_LARGEST_BATCH = 40
_ALWAYS_ROOM_FOR = 6
"""Rules. Beyond these, the merged rule set has at most half as many as the sites offered."""
_SWEEPS = 4
_REFITS = 2


def merge(members: Sequence[Member], options: Options, federation: Federation, agreement: Agreement) -> Plan[RuleSet]:
    conditions, pool = _pool(members, agreement.classes, options.max_conditions)
    merger = _Merger(conditions, agreement, options, federation)
    offered = sum(len(member.rule_set.rules) for member in members)
    merger.ballot.most_rules = options.max_rules or min(merger.ballot.most_rules, max(offered // 2, _ALWAYS_ROOM_FOR))
    size = min(_LARGEST_BATCH, len(pool) // 2 + 1)  # never all at once, since a lost site takes a batch with it
    for _ in range(OPENING_SURVEYS):
        if not merger.ballot.is_open:
            yield from merger.ask()
    for _ in range(_SWEEPS):
        gained = 0.0
        for start in range(0, len(pool), size):
            if candidates := merger.affordable(pool[start : start + size]):
                gained += yield from merger.ask(candidates)
                rules = merger.ballot.rule_set().rules
                yield Progress(
                    stage="learning", message=f"Rules kept: {len(rules)}", rules=rules, fit=merger.ballot.fit
                )
        if not gained:
            break
    if not merger.has_scored:
        raise TaskError(
            "None of the sites' rules could be scored within their allowance and the task's longest rule. "
            "The other ways to combine, such as weighted, need no figures."
        )
    for _ in range(_REFITS):
        yield from merger.ask()
    return merger.ballot.rule_set()


class _Merger:
    """Puts the consensus learner's surveys to the sites, within the allowance."""

    def __init__(
        self, conditions: tuple[Condition, ...], agreement: Agreement, options: Options, federation: Federation
    ) -> None:
        self.ballot = Ballot(ConditionList(agreement.vocabulary, conditions), agreement.classes, options, federation)
        self.has_scored = False
        self._conditions, self._classes, self._federation = conditions, len(agreement.classes), federation
        self._asked: set[Candidate] = set()
        self._barred: set[Candidate] = set()
        """Asked about before a site was lost. A second total would differ from the first by that site's figures."""

    def affordable(self, rules: Sequence[Candidate]) -> list[Candidate]:
        """Those that may be scored now, keeping enough allowance to settle the weights afterwards."""
        room = self._federation.allowance_left(self._classes) - (1 + _REFITS) * self.ballot.refit_cost
        closed = {places for _, places in (*self.ballot.rules, *self._barred)}  # the ballot may turn a rule's class
        return [rule for rule in rules if rule[1] not in closed][: max(room, 0)]

    def ask(self, candidates: Sequence[Candidate] = ()) -> Plan[float]:
        """What the candidates gained."""
        self._asked.update(candidates)
        while self._federation.allowance_left(self._classes) >= self.ballot.refit_cost + len(candidates):
            survey = self.ballot.survey(candidates)
            try:
                answers = yield Reweigh(conditions=self._conditions, survey=survey)
            except SitesChanged:
                self._barred, candidates = set(self._asked), ()
                continue
            self.has_scored |= bool(candidates)
            return self.ballot.learn(survey, total(answers.values()))
        return 0.0


def _pool(
    members: Sequence[Member], classes: tuple[str, ...], longest: int
) -> tuple[tuple[Condition, ...], list[Candidate]]:
    """Each rule once. The sites take turns, the largest first, since the allowance may not pay for all."""
    by_site = [
        sorted(member.rule_set.rules, key=lambda rule: -rule.weight)
        for member in sorted(members, key=lambda member: -member.weight)
    ]
    places: dict[Condition, int] = {}
    pool: dict[tuple[str, frozenset[int]], Candidate] = {}
    for rule in (rule for turn in zip_longest(*by_site) for rule in turn if rule):
        if len(rule.conditions) <= longest and len(places) + longest <= MOST_CONDITIONS:
            own = tuple(places.setdefault(condition, len(places)) for condition in rule.conditions)
            pool.setdefault((rule.consequent, frozenset(own)), (classes.index(rule.consequent), own))
    return tuple(places), list(pool.values())
