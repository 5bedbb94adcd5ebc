"""A site's half of scoring: tallies of how a model does on the held-out rows."""

from rulemesh.contents.evaluation import Score, ScoringQuestion
from rulemesh.contents.task import Limits
from rulemesh.learners.drafts import Draft, OwnDraft, SumsDraft
from rulemesh.learners.rows import Sample
from rulemesh.learners.scoring.tallies import ScoredRows


class ScoringSite:
    def __init__(self, held_out: Sample, limits: Limits) -> None:
        self._held_out, self._cohort = held_out, limits.cohort

    def answer(self, question: ScoringQuestion) -> Draft:
        # A site's own figures are blurred apart from its part of the totals. Otherwise the totals less the sites that
        # are shown would be exactly the figures of a site that is withheld.
        scored = ScoredRows(question.model, self._held_out.columns, self._held_out.labels, self._cohort, question.kind)
        if isinstance(question, Score):
            return SumsDraft(scored.tallies(question.bins, question.rules), held_out=True)
        return OwnDraft(scored.tallies(question.bins))
