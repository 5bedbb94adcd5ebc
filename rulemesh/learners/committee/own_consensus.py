"""The consensus learner on one site's rows. Both halves run at the site, so its figures need no guard."""

from typing import Any

import numpy as np

from rulemesh.contents.agreement import Agreement
from rulemesh.contents.answers import Sums, fixed_point
from rulemesh.contents.consensus import ConsensusQuestion
from rulemesh.contents.options import Options
from rulemesh.contents.task import Limits, Seat, Task
from rulemesh.fuzzy.model import Model
from rulemesh.learners.consensus.mediator import reach_consensus
from rulemesh.learners.consensus.site import ConsensusSite
from rulemesh.learners.drafts import SumsDraft, cohorts
from rulemesh.learners.plans import Federation
from rulemesh.learners.rows import Sample

_HERE = "here"


def own_consensus(sample: Sample, options: Options, cohort: int) -> Model:
    limits = Limits(cohort=1, max_conditions=options.max_conditions, blur=0, allowance_floor=10**12)
    federation = Federation({_HERE: Seat(site=_HERE, rows=len(sample), limits=limits, key=bytes(32))})
    agreement = Agreement(vocabulary=sample.vocabulary, classes=sample.classes)
    plan = reach_consensus(Task(target="class", options=options), federation, agreement)
    site = ConsensusSite(_HERE, sample, options, limits)
    answers: Any = None
    try:
        while True:
            step = plan.send(answers)
            answers = None
            if isinstance(step, ConsensusQuestion) and isinstance(draft := site.answer(step), SumsDraft):
                answers = {_HERE: _exact(draft, cohort)}
    except StopIteration as finished:
        model: Model = finished.value
        return model


def _exact(draft: SumsDraft, cohort: int) -> Sums:
    """Only rules with a cohort are proposed, since the guard would drop the others from the finished rule set."""
    figures = np.concatenate([np.empty(0), *(tally.sums() for tally in draft.tallies)])
    proposals = tuple(rule for rule, firing in draft.proposals if cohorts(firing) >= cohort)
    return Sums(figures=fixed_point(figures).tobytes(), masked=False, spent=0, proposals=proposals)
