"""The stages of a task: agree on a vocabulary, learn, and score what was held out."""

from rulemesh.contents.agreement import Agreement, Finding
from rulemesh.contents.rounds import Progress, Result
from rulemesh.contents.task import Task
from rulemesh.fuzzy.changes import with_threshold
from rulemesh.fuzzy.model import Model, Provenance
from rulemesh.learners.agreement.mediator import agree
from rulemesh.learners.committee.mediator import form_committee
from rulemesh.learners.consensus.mediator import reach_consensus
from rulemesh.learners.plans import Federation, Plan
from rulemesh.learners.scoring.mediator import gather_evidence


def plan_task(task: Task, federation: Federation) -> Plan[Result]:
    if given := task.model:
        yield Agreement(vocabulary=given.vocabulary, classes=given.classes, measurements=given.provenance.measurements)
        return Result(model=given, evidence=(yield from gather_evidence(task, federation, given)))
    agreement, findings = yield from agree(task, federation)
    for finding in findings:
        yield Progress(stage="vocabulary", message=str(finding)[:2000], warning=True)
    if task.purpose == "check":
        return Result(findings=findings)
    yield agreement
    learn = reach_consensus if task.options.learner == "consensus" else form_committee
    model = _recorded((yield from learn(task, federation, agreement)), task, federation, agreement, findings)
    if task.threshold:
        model = with_threshold(model, *task.threshold)
    evidence = (yield from gather_evidence(task, federation, model)) if task.holdout else None
    return Result(model=model, findings=findings, evidence=evidence)


def _recorded(
    model: Model, task: Task, federation: Federation, agreement: Agreement, findings: tuple[Finding, ...]
) -> Model:
    holdout = {"holdout": task.holdout.model_dump(exclude_none=True)} if task.holdout else {}
    used = model.used_vocabulary().by_name()
    provenance = Provenance(
        options=task.options.model_dump(exclude_none=True) | holdout,
        sites={site: seat.rows for site, seat in federation.seats.items() if seat.rows},
        lost=dict(federation.lost),
        rounds=federation.rounds,
        measurements=tuple(name for name in agreement.measurements if name in used),
        notes=(*map(str, findings), *model.provenance.notes),
    )
    return model.model_copy(update={"provenance": provenance})
