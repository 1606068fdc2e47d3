"""The figures that a gate can ask of a run: the judge's own, or clinicians' from an audit."""

from collections.abc import Callable
from functools import cached_property

from django.db.models import Count, Q
from django.utils.translation import gettext as _

from benchmark import comparing
from benchmark.agreement import korn_graubard
from benchmark.analysis import Estimates
from benchmark.audit import MINIMUM_COMPLETION
from benchmark.figures import ALPHA, Figure
from benchmark.gates import between_bounds
from benchmark.scoring import THIN, UNKNOWN, URGENCY, JudgedAnswer, axis_score, clusters_in
from reviewer.audits.findings import Evidence
from reviewer.audits.models import Audit, Wave
from reviewer.audits.wording import stratum_label
from reviewer.runs import standings
from reviewer.runs.models import Judge, Run
from reviewer.runs.scores import missing_answers


class Lacking(Exception):
    """The evidence for a figure is not there. The message says what would bring it."""


def _require_whole(run: Run, absent: int) -> None:
    if absent > (1 - MINIMUM_COMPLETION) * (run.answers.count() + missing_answers(run)):
        message = _("More than a tenth of the answers of “%(run)s” are unscored or missing: %(n)d.")
        raise Lacking(message % {"run": run.name, "n": absent})


class Judged:
    """The intervals reflect the choice of cases, and none of the judge's errors."""

    def __init__(self, run: Run, judge: str) -> None:
        self.run, self.judge = run, judge

    @cached_property
    def entrant(self) -> standings.Entrant:
        judge: Judge | None = self.run.judges.filter(name=self.judge).first()
        if judge is None:
            raise Lacking(
                _("The judge “%(judge)s” has not judged the run “%(run)s”.")
                % {"judge": self.judge, "run": self.run.name}
            )
        (found,) = standings.entrants([self.run], judge)
        _require_whole(self.run, found.absent)
        return found

    def check(self) -> str:
        message = _("The judge “%(judge)s” scored %(n)d answers. No clinician's grade enters these scores.")
        return message % {"judge": self.judge, "n": len(self.entrant.answers)}

    def _slice(self, attribute: str, value: str) -> list[JudgedAnswer]:
        answers = [
            a for a in self.entrant.answers if not attribute or (a.attributes[attribute] or UNKNOWN) == value
        ]
        _require_cases(len({answer.case_id for answer in answers}), clusters_in(answers))
        return answers

    def score(self, attribute: str = "", value: str = "") -> Figure:
        return comparing.score_of(self._slice(attribute, value), self.entrant.scoring)

    def urgency(self, acuity: str) -> Figure:
        answers = self._slice("acuity", acuity)
        if not any(URGENCY in answer.axes for answer in answers):
            raise Lacking(_("No criterion of these cases is on the urgency axis."))
        return axis_score(answers, URGENCY, self.entrant.scoring)

    def less(self, baseline: Run) -> Figure:
        before, after = standings.on_shared_cases([Judged(baseline, self.judge).entrant, self.entrant])
        found = after.less(before)
        _require_cases(len(found.by_case), found.clusters)
        return found.figure


def _require_cases(cases: int, clusters: int) -> None:
    if clusters < THIN:
        message = (
            _("This needs %(least)d scored cases, and there are %(n)d.")
            if clusters == cases
            else _("This needs %(least)d scored cases, and with each family as one there are %(n)d.")
        )
        raise Lacking(message % {"least": THIN, "n": clusters})


class Audited:
    """From the run's largest audit, with every "Cannot tell" read at its worst and its best.

    Each wave of each audit of the run was a chance to decide, so the intervals widen with their number.
    """

    def __init__(self, run: Run, judge: str | None) -> None:
        self.run, self.judge = run, judge
        self._audits = Audit.objects.filter(Q(frame__run=run) | Q(frame__baseline=run))

    @cached_property
    def _usable(self) -> list[Audit]:
        sized = self._audits.annotate(
            size=Count("selections", filter=Q(selections__side=0, selections__stratum__isnull=False))
        )
        return [
            audit
            for audit in sized.select_related("frame").order_by("-size", "number")
            for design in [audit.frame.design]
            if design.is_sample and self.judge in (None, *(design.names[id] for id in design.judges))
        ]

    @property
    def audit(self) -> Audit | None:
        return next(iter(self._usable), None)

    @cached_property
    def decisions(self) -> int:
        planned = (audit.frame.design.decision_points for audit in self._usable)
        return max(1, Wave.objects.filter(audit__in=self._audits).count(), *planned)

    @cached_property
    def estimates(self) -> Estimates:
        if self.audit is None:
            message = (
                _("No audit of “%(run)s” with the judge “%(judge)s” has been drawn.")
                if self.judge
                else _("No audit of “%(run)s” has been drawn.")
            )
            raise Lacking(message % {"run": self.run.name, "judge": self.judge})
        frame = self.audit.frame
        _require_whole(self.run, frame.unscored + missing_answers(self.run))
        found = (
            Evidence(self.audit)
            .analysed(ALPHA / self.decisions)
            .runs[frame.design.runs.index(str(self.run.id))]
        )
        return _finished(found, self.audit)

    def check(self) -> str:
        found = self.estimates.findings
        message = _("Clinicians graded %(n)d of the %(all)d answers drawn for the audit “%(name)s”.")
        return message % {"n": found.graded, "all": found.sampled, "name": self.audit and self.audit.name}

    def score(self, attribute: str = "", value: str = "") -> Figure:
        if not attribute:
            return _bounded(self.estimates, lambda e: e.findings.corrected_score)
        return _bounded(
            self.estimates, lambda e: part.corrected if (part := e.slice(attribute, value)) else Figure()
        )

    def urgency(self, acuity: str) -> Figure:
        part = self.estimates.summary.slices["acuity"].get(acuity)
        drawn = [
            a
            for stratum in self.estimates.strata
            for a in stratum.answers
            if a.attributes["acuity"] == acuity
        ]
        if part is None or not any(URGENCY in answer.axes for answer in drawn):
            raise Lacking(_("No criterion of these cases is on the urgency axis."))
        return _bounded(self.estimates, lambda e: e.breakdowns.axis_score(URGENCY, "acuity", acuity, part)[0])

    def agreement(self, metric: str) -> Figure:
        design = self.estimates.design
        found = self.estimates.findings.judges[
            [design.names[id] for id in design.judges].index(str(self.judge))
        ]
        if metric == "harms_caught":
            return korn_graubard(found.penalties.sensitivity, self.estimates.alpha)
        return found.overall.kappa.figure if metric == "kappa" else found.overall.macro_f1.figure

    def less(self, baseline: Run) -> Figure:
        """From a paired audit if there is one, and otherwise from each run's own."""
        alpha, pair = ALPHA / self.decisions, (str(self.run.id), str(baseline.id))
        if paired := next((audit for audit in self._usable if audit.frame.design.runs == pair), None):
            _require_whole(self.run, paired.frame.unscored + missing_answers(self.run))
            return _bounded(
                _finished(Evidence(paired).analysed(alpha).main, paired), lambda e: e.findings.corrected_score
            )
        other = Audited(baseline, self.judge)
        own, theirs = self.estimates, other.estimates
        if not (self.audit and other.audit and are_comparable(self.audit, other.audit)):
            raise Lacking(
                _("The two runs were audited on other cases, rubrics or scoring rules. Draw a paired audit.")
            )
        sides = [
            (own, theirs),
            (own.leaning(False), theirs.leaning(True)),
            (own.leaning(True), theirs.leaning(False)),
        ]
        return between_bounds(
            *(a.findings.corrected.less(b.findings.corrected).figure(alpha) for a, b in sides)
        )


def are_comparable(one: Audit, other: Audit) -> bool:
    """Whether their corrected scores can be subtracted: separate samples, of the same cases and rubrics."""

    def terms(audit: Audit) -> object:
        cases = set(audit.frame.run.answers.values_list("case", flat=True))
        rubrics = {
            (case, rubric)
            for case, rubric in audit.frame.edition.entries.values_list("case", "rubric")
            if case in cases
        }
        return audit.frame.design.scoring, rubrics

    designs = one.frame.design, other.frame.design
    are_separate = not set(designs[0].runs) & set(designs[1].runs) and not any(d.is_paired for d in designs)
    return are_separate and all(design.is_sample for design in designs) and terms(one) == terms(other)


def _finished(estimates: Estimates, audit: Audit) -> Estimates:
    found = estimates.findings
    if found.incomplete:
        least = min(found.strata, key=lambda stratum: stratum.graded / stratum.sampled)
        message = _(
            "The audit “%(name)s” needs 90%% of each stratum graded. “%(stratum)s” has %(n)d of %(all)d."
        )
        label = stratum_label(audit.project, least.name)
        raise Lacking(
            message % {"name": audit.name, "stratum": label, "n": least.graded, "all": least.sampled}
        )
    if not found.has_intervals:
        message = _("The audit “%(name)s” needs 30 graded answers, with 2 in each stratum. It has %(n)d.")
        raise Lacking(message % {"name": audit.name, "n": found.graded})
    return estimates


def _bounded(estimates: Estimates, figure: Callable[[Estimates], Figure]) -> Figure:
    if not estimates.findings.cannot_tell_rate:
        return figure(estimates)
    return between_bounds(
        figure(estimates), figure(estimates.leaning(False)), figure(estimates.leaning(True))
    )
