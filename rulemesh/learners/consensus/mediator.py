"""The mediator's half: gather the sites' proposals, have them scored, and keep those that pay for their length."""

from collections.abc import Sequence

from rulemesh.contents.agreement import Agreement
from rulemesh.contents.answers import Candidate, Sums, total
from rulemesh.contents.consensus import MOST_CANDIDATES, Improve
from rulemesh.contents.rounds import Progress
from rulemesh.contents.task import Task
from rulemesh.fuzzy.model import Member, Model
from rulemesh.learners.consensus.ballot import Ballot
from rulemesh.learners.consensus.conditions import list_conditions
from rulemesh.learners.plans import Federation, Plan, SitesChanged


def reach_consensus(task: Task, federation: Federation, agreement: Agreement) -> Plan[Model]:
    classes, conditions = len(agreement.classes), list_conditions(agreement.vocabulary)
    ballot = Ballot(classes, task.options, federation)

    def ask(candidates: Sequence[Candidate] = (), proposals: int = 0) -> Plan[tuple[float, list[Candidate]]]:
        while federation.allowance_left(classes) >= ballot.refit_cost + len(candidates):
            survey = ballot.survey(candidates)
            try:
                answers: dict[str, Sums] = yield Improve(survey=survey, proposals=proposals)
            except SitesChanged:
                candidates = ()
                continue
            proposed = dict.fromkeys(rule for answer in answers.values() for rule in answer.proposals)
            gained = ballot.learn(survey, total(answers.values()))
            return gained, [
                r for r in proposed if r not in ballot.rules and r[0] < classes and max(r[1]) < len(conditions)
            ]
        return 0.0, []

    yield from ask()
    for _ in range(ballot.most_rules):
        each = max(2, min(30, federation.allowance_left(classes) // 12) // len(federation.seats))
        _, proposed = yield from ask(proposals=each)
        room = min(federation.allowance_left(classes) - 3 * ballot.refit_cost, MOST_CANDIDATES)
        if room <= 0 or not proposed or not (yield from ask(proposed[:room]))[0]:
            break
        rules = ballot.rule_set(conditions, agreement.classes, task.options).rules
        yield Progress(stage="learning", message=f"Rules so far: {len(rules)}", rules=rules, fit=ballot.fit)
    yield from ask()
    rule_set = ballot.rule_set(conditions, agreement.classes, task.options)
    return Model(
        target=task.target,
        classes=agreement.classes,
        members=(Member(rule_set=rule_set),),
        vocabulary=agreement.vocabulary,
    )
