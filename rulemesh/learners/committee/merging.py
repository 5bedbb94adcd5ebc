"""`merged`: one small weighted vote, chosen from all sites' rules and reweighted on figures from every site."""

from collections.abc import Sequence
from itertools import zip_longest

from rulemesh.contents.agreement import Agreement
from rulemesh.contents.answers import Candidate, total
from rulemesh.contents.committee import MOST_CONDITIONS, Reweigh
from rulemesh.contents.options import Options
from rulemesh.contents.rounds import Progress
from rulemesh.fuzzy.model import Member
from rulemesh.fuzzy.rules import Condition, RuleSet
from rulemesh.learners.consensus.ballot import Ballot
from rulemesh.learners.plans import Federation, Plan, SitesChanged

_BATCH = 60
_SWEEPS = 4
_REFITS = 2


def merge(members: Sequence[Member], options: Options, federation: Federation, agreement: Agreement) -> Plan[RuleSet]:
    classes = len(agreement.classes)
    conditions, pool = _pool(members, agreement.classes, options.max_conditions)
    ballot = Ballot(classes, options, federation)

    def ask(candidates: Sequence[Candidate] = ()) -> Plan[float]:
        while federation.allowance_left(classes) >= ballot.refit_cost + len(candidates):
            survey = ballot.survey(candidates)
            try:
                answers = yield Reweigh(conditions=conditions, survey=survey)
            except SitesChanged:
                candidates = ()  # their totals with and without the lost site would differ by that site's figures
                continue
            return ballot.learn(survey, total(answers.values()))
        return 0.0

    yield from ask()
    for _ in range(_SWEEPS):
        gained = 0.0
        for start in range(0, len(pool), _BATCH):
            room = max(federation.allowance_left(classes) - (1 + _REFITS) * ballot.refit_cost, 0)
            if candidates := [rule for rule in pool[start : start + _BATCH] if rule not in ballot.rules][:room]:
                gained += yield from ask(candidates)
                rules = ballot.rule_set(conditions, agreement.classes, options).rules
                yield Progress(stage="learning", message=f"Rules kept: {len(rules)}", rules=rules, fit=ballot.fit)
        if not gained:
            break
    for _ in range(_REFITS):
        yield from ask()
    return ballot.rule_set(conditions, agreement.classes, options)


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
