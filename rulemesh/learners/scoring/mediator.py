"""The mediator's half of scoring: totals first, then each site's own figures, within the allowance."""

import math
from collections.abc import Mapping

import numpy as np

from rulemesh.contents.answers import OwnFigures, total
from rulemesh.contents.evaluation import MOST_BINS, Basis, Evidence, Score, ScoreOwn, Scores, SiteScores
from rulemesh.contents.rounds import Progress
from rulemesh.contents.task import MASKS_FROM, Seat, Task
from rulemesh.errors import TaskError
from rulemesh.fuzzy.model import Model
from rulemesh.learners.plans import Federation, Plan, SitesChanged
from rulemesh.learners.scoring.intervals import Noise
from rulemesh.learners.scoring.measures import rule_scores, scores
from rulemesh.learners.scoring.tallies import Counted, cost, read

_FEWEST_BINS, _USUAL_BINS, _MOST_GUARDED_BINS = 4, 10, 30


def gather_evidence(task: Task, federation: Federation, model: Model) -> Plan[Evidence]:
    yield Progress(stage="scoring", message="Scoring the model at the sites")
    scoring = _Scoring(federation, model)
    counted = yield from scoring.totals()
    seats = scoring.seats()
    basis = "held-out" if task.purpose == "train" else basis_at(model, list(seats))
    noise = _noise(*seats.values())
    overall = scores(counted, model.classes, noise) if counted else None
    by_site = dict.fromkeys(seats, overall) if len(seats) == 1 else (yield from scoring.own_scores())
    sites = [_site_scores(seat, by_site) for seat in seats.values()]
    left_out = [site for site in sites if not site.scores and len(seats) < MASKS_FROM]
    notes = [f"{site.site} is not included in the overall figures: {site.withheld}." for site in left_out]
    if overall and noise.blur:
        overall = _with_size(overall, sum(site.rows for site in sites if site not in left_out))
    if overall or not notes:
        notes += _gaps(overall)
    rules = rule_scores(counted, noise) if counted and overall else ()
    absent = [SiteScores(site=site, rows=0, withheld=why[:2000]) for site, why in federation.lost.items()]
    return Evidence(
        basis=basis,
        blurred=noise.blur > 0,
        overall=overall,
        sites=(*sites, *(site for site in absent if site.site not in seats)),
        rules=rules + (None,) * (len(model.rules) - len(rules)),
        notes=tuple(notes),
    )


def basis_at(model: Model, sites: list[str]) -> Basis:
    """A model does not record its rows, so rows that come with a finished model are never known to be new."""
    return "training" if set(sites) & set(model.provenance.sites) else "unverified"


class _Scoring:
    def __init__(self, federation: Federation, model: Model) -> None:
        self._federation, self._model, self._classes = federation, model, len(model.classes)
        self._spent = 0

    def seats(self) -> dict[str, Seat]:
        return {site: seat for site, seat in self._federation.seats.items() if seat.held_out}

    def totals(self) -> Plan[Counted | None]:
        while self.seats() and self._left() >= cost(self._classes, 0):
            rules = min(len(self._model.rules), (self._left() - cost(self._classes, 0)) // 3)
            bins = self._bins((self._left() - rules) // min(len(self.seats()), 2))
            self._spent += cost(self._classes, bins, rules)
            try:
                figures = total((yield Score(model=self._model, bins=bins, rules=rules)).values())
                return read(figures, self._classes, bins, rules)
            except SitesChanged:
                continue
            except ValueError as error:
                raise TaskError(
                    "The sites' figures do not fit the question. Do they all run the same Rulemesh?"
                ) from error
        return None

    def own_scores(self) -> Plan[dict[str, Scores | None]]:
        if not self.seats() or self._left() < cost(self._classes, 0):
            return {}
        bins = self._bins(self._left())
        answers: Mapping[str, OwnFigures] = yield ScoreOwn(model=self._model, bins=bins)
        return {site: self._own(seat, answers[site], bins) for site, seat in self.seats().items()}

    def _own(self, seat: Seat, answer: OwnFigures, bins: int) -> Scores | None:
        try:
            counted = read(np.array(answer.figures or (), np.float64), self._classes, bins)
        except (ValueError, OverflowError):
            return None
        return scores(counted, self._model.classes, _noise(seat))

    def _left(self) -> int:
        roster = self._federation.seats.values()
        return min(seat.allowance(roster, self._classes, held_out=True) for seat in roster) - self._spent

    def _bins(self, figures: int) -> int:
        """Finer bins than the rows can fill would only give more away. An even number has an edge at one half."""
        seats = self.seats().values()
        rows = sum(seat.held_out for seat in seats)
        useful = min(max(math.isqrt(rows), _USUAL_BINS), _MOST_GUARDED_BINS) if _noise(*seats).blur else MOST_BINS
        fitting = (
            bins for bins in range(useful // 2 * 2, _FEWEST_BINS - 1, -2) if cost(self._classes, bins) <= figures
        )
        return next(fitting, 0)


def _gaps(overall: Scores | None) -> list[str]:
    if overall is None:
        return ["There are no figures: the sites have too few rows of the model's classes, or allow too few figures."]
    rare = [one.label for one in overall.classes if not one.sensitivity]
    return [f"Too few of the rows scored at one time were {label} to give that class's sensitivity." for label in rare]


def _noise(*seats: Seat) -> Noise:
    """Among too few sites for masks, each gives figures only if it has a cohort of every class."""
    blur = max((seat.limits.blur for seat in seats), default=0)
    return Noise(blur, len(seats), max(seat.limits.cohort for seat in seats) if len(seats) >= MASKS_FROM else 1)


def _site_scores(seat: Seat, by_site: Mapping[str, Scores | None]) -> SiteScores:
    if own := by_site.get(seat.site):
        own = _with_size(own, seat.held_out) if seat.limits.blur else own
        return SiteScores(site=seat.site, rows=own.rows, scores=own)
    few = f"fewer than {seat.limits.cohort} rows of some class were scored at one time, or its policy forbids it"
    why = few if seat.site in by_site else "it dropped out, or the allowance was spent"
    return SiteScores(site=seat.site, rows=seat.held_out, withheld=why)


def _with_size(measured: Scores, declared: int) -> Scores:
    """A rounded size is closer than a blurred count, unless many rows were of classes that the model lacks."""
    close = abs(measured.rows - declared) <= 10 + 2 * math.sqrt(declared) + declared / 20
    return measured.model_copy(update={"rows": declared}) if close else measured
