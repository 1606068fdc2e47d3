"""Each candidate run as a release, in the order in which they were added."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any
from uuid import UUID

from django.db.models import Count, Max, QuerySet
from django.utils.translation import gettext as _

from benchmark.notices import some_of
from benchmark.scores.comparisons import Paired
from benchmark.scores.comparisons import difference as difference_of
from benchmark.stats.intervals import Figure
from reviewer.audits.gates.requirements import outcome_in_words
from reviewer.audits.models import DecisionRecord
from reviewer.audits.trend.series import Catalogue, Reading, Series, score_reading
from reviewer.audits.visibility import with_progress
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.rubrics.reports import two_person
from reviewer.runs.models import Judge, Run
from reviewer.runs.names import named
from reviewer.runs.reports.entrants import Entrant, entrants
from reviewer.runs.visibility import visible_judges, visible_runs

USUAL_LAST = 25


@dataclass(frozen=True)
class Step:
    """The change since an earlier release, on the cases that both are scored on with the same rubric."""

    since: Run
    gap: Paired

    @classmethod
    def between(cls, earlier: Entrant, later: Entrant) -> "Step":
        alike = earlier.on_same_rubric_as(later)
        before = {case: mean for case, mean in earlier.case_means.items() if case in alike}
        gap = difference_of(before, later.case_means, later.families)
        return cls(earlier.run, gap.within(later.range_of_differences))

    def as_json(self) -> dict[str, Any]:
        figure = self.gap.figure
        plain = Figure(figure.value, figure.low, figure.high)
        return {"since": self.since.name, "cases": len(self.gap.by_case), **asdict(plain)}


@dataclass(frozen=True)
class Decided:
    """A gate's latest decision on a run, and the outcomes that it had recorded before."""

    record: DecisionRecord
    earlier: Sequence[str]

    @property
    def label(self) -> str:
        return outcome_in_words(self.record.outcome)

    @property
    def other_outcomes(self) -> str:
        others = (one for one in dict.fromkeys(self.earlier) if one != self.record.outcome)
        return ", ".join(map(outcome_in_words, others))

    def as_json(self) -> dict[str, Any]:
        record = self.record
        return {
            "gate": record.gate.name,
            "outcome": record.outcome,
            "at": record.at.isoformat(),
            "earlier": list(self.earlier),
        }


@dataclass(frozen=True)
class Release:
    """`notes` say why its score may not be set beside the one before. `audits` have their progress.

    No audit's estimate is here, since seeing one would count as a look at that audit.
    """

    run: Run
    score: Reading | None
    since_previous: Step | None
    since_first: Step | None
    notes: Sequence[str]
    audits: Sequence[Any]
    decisions: Sequence[Decided]

    def as_json(self) -> dict[str, Any]:
        return {
            "id": str(self.run.id),
            "run": self.run.name,
            "created_at": self.run.created_at.isoformat(),
            "edition": self.run.edition.number,
            "score": self.score and self.score.as_json(),
            "since_previous": self.since_previous and self.since_previous.as_json(),
            "since_first": self.since_first and self.since_first.as_json(),
            "notes": list(self.notes),
            "audits": [
                {"name": a.name, "sampled": a.sampled, "graded": a.graded, "is_closed": bool(a.closed_at)}
                for a in self.audits
            ],
            "decisions": [decided.as_json() for decided in self.decisions],
        }


def judges_of_releases(reader: Member) -> QuerySet[Judge]:
    """First the judge of the latest release, and of several, the one that has scored most."""
    judges = visible_judges(reader).filter(runs__in=visible_runs(reader).filter(reference=""))
    return judges.annotate(latest=Max("runs__created_at"), n=Count("runs")).order_by(
        "-latest", "-n", "created_at"
    )


def judge_named(reader: Member, name: str | None) -> Judge:
    judges = judges_of_releases(reader)
    if not judges:
        raise Refused(_("No judge has scored a run yet, apart from any reference runs."))
    return named(judges, name, _("judge of a run")) if name else judges[0]


def _decisions(runs: Sequence[Run]) -> dict[UUID, list[Decided]]:
    records = (
        DecisionRecord.objects.filter(run__in=runs).select_related("gate").defer("requirements", "cautions")
    )
    by_gate = defaultdict(list)
    for record in records.order_by("at"):
        by_gate[record.run_id, record.gate_id].append(record)
    found = defaultdict(list)
    for (run, _gate), (*earlier, latest) in by_gate.items():
        found[run].append(Decided(latest, [record.outcome for record in earlier]))
    return found


def _unjudged_note(run: Run) -> str:
    if others := some_of(judge.name for judge in run.judges.all()):
        return _("This judge has not scored it. Others have: %s.") % others
    return _("No judge has scored it.")


def _unlike_notes(earlier: Entrant, later: Entrant) -> list[str]:
    before, after = earlier.case_means.keys(), later.case_means.keys()
    reworked = len((before & after) - earlier.on_same_rubric_as(later))
    counted = [
        (reworked, _("Cases that have another rubric than in %(run)s: %(n)d.")),
        (len(after - before), _("Scored cases that %(run)s lacks: %(n)d.")),
        (len(before - after), _("Cases that are scored in %(run)s, and not here: %(n)d.")),
    ]
    return [message % {"run": earlier.run.name, "n": count} for count, message in counted if count]


class Trend:
    """One judge's figures on the `last` releases. Each is on its run's own cases, as on that run's page.

    It holds only totals, which bar nobody from blind work. The caller has checked that `reader` sees results.
    """

    def __init__(self, judge: Judge, reader: Member, last: int | None = USUAL_LAST) -> None:
        self.judge = judge
        everything = list(visible_runs(reader).prefetch_related("judges"))
        candidates = [run for run in everything if not run.reference]
        runs = candidates[-last:] if last else candidates
        self.earlier_runs = len(candidates) - len(runs)
        references = [run for run in everything if run.reference]
        judged = [run for run in (*runs, *references) if judge in run.judges.all()]
        by_run = {entrant.run: entrant for entrant in entrants(judged, judge)}

        self.catalogue = Catalogue([by_run.get(run) for run in runs], reader)
        self.score = self.catalogue.score()
        self.references = [(run, score_reading(by_run[run])) for run in references if run in by_run]
        rubrics = (rubric for entrant in by_run.values() for rubric in entrant.asked_rubrics.values())
        self.cautions = two_person.cautions_on(reader.project_id, rubrics)

        audits = defaultdict(list)
        for audit in with_progress(reader).filter(frame__run__in=runs).order_by("number"):
            audits[audit.frame.run_id].append(audit)
        decisions = _decisions(runs)
        scored: list[Entrant] = []  # those before this one
        self.releases: list[Release] = []
        for run, reading in zip(runs, self.score.readings, strict=True):
            entrant = by_run.get(run)
            since_previous = since_first = None
            notes = [] if entrant else [_unjudged_note(run)]
            if entrant and entrant.case_means:
                if scored:
                    since_previous, since_first = (
                        Step.between(scored[-1], entrant),
                        Step.between(scored[0], entrant),
                    )
                    notes = _unlike_notes(scored[-1], entrant)
                scored.append(entrant)
            self.releases.append(
                Release(run, reading, since_previous, since_first, notes, audits[run.id], decisions[run.id])
            )

    def series(self, slices: Collection[str], criteria: Collection[str]) -> list[Series]:
        """Those that were chosen, or with none the usual ones."""
        return self.catalogue.chosen(slices, criteria) if slices or criteria else self.catalogue.usual()

    @property
    def basis(self) -> str:
        return _(
            "Every figure is by the judge “%s” alone. Among this many figures, some will move by chance."
        ) % (self.judge.name,)

    def as_json(self, series: Sequence[Series]) -> dict[str, Any]:
        return {
            "judge": self.judge.name,
            "basis": "judge",
            "releases": [release.as_json() for release in self.releases],
            "earlier_runs": self.earlier_runs,
            "series": [
                {
                    "key": one.key,
                    "label": one.public_title,
                    "kind": "criterion" if one.criterion else "slice",
                    "is_penalty": bool(one.criterion and one.criterion.is_penalty),
                    "points": [reading and reading.as_json() for reading in one.readings],
                }
                for one in series
            ],
            "references": [
                {"run": run.name, "reference": run.reference, "score": reading.as_json()}
                for run, reading in self.references
            ],
            "cases_left_out": self.catalogue.uses.cases_left_out,
            "cautions": self.cautions,
        }
