"""What each requirement of a policy could decide with a team's hours and cases, before it is locked."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import Count, Q
from django.utils.translation import gettext as _

from benchmark.audits import sample_size
from benchmark.audits.findings import MINIMUM_GRADED
from benchmark.gates.forecasts import POWER, Prospect
from benchmark.gates.judge_measures import WHOLE, Lacking, Measured, Part, TooManyMissing
from benchmark.gates.policy import Policy
from benchmark.stats.intervals import z_quantile
from reviewer.audits.gates import evidence_gaps
from reviewer.audits.gates.limits import BASELINE, Limit, limits_of
from reviewer.audits.gates.metrics import GatedRun
from reviewer.audits.gates.policy_checks import PolicyChecks
from reviewer.audits.gates.validation import Validation
from reviewer.audits.models import Audit
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.rulings import failures
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.sampling.pace import pace_of
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.projects.web.formatting import percent
from reviewer.rubrics.editions import actions as edition_actions
from reviewer.rubrics.models import RubricEntry
from reviewer.runs.models import Run
from reviewer.runs.reports.scores import labelled_cases

USUAL_HOURS, MOST_HOURS = 4, 10_000
USUAL_SAMPLES = 4  # answers to a case, as `generate` makes them
SUPPOSED_LEAD = 0.1  # over its limit, of a release about which nothing is known
HARMS_MET = 0.2  # the share of penalties that answers are supposed to meet, with no audit to go by


@dataclass(frozen=True)
class Outlook:
    """One requirement's chances, for the release that `note` describes.

    `tightest` is the strictest limit that it would pass four times in five, on the policy's own scale.
    """

    key: str
    label: str
    note: str
    passing: float = 0
    deciding: float = 0
    tightest: float | None = None
    tightest_text: str = ""

    @property
    def is_unlikely(self) -> bool:
        return self.passing < POWER

    @property
    def in_words(self) -> dict[str, str]:
        return {
            "deciding": _chance(self.deciding),
            "passing": _chance(self.passing),
            "tightest": self.tightest_text or _("none"),
        }

    @property
    def sentence(self) -> str:
        message = _(
            "Chance of a clear pass or fail: %(deciding)s. Of a pass: %(passing)s. Strictest limit it would"
            " meet: %(tightest)s."
        )
        return message % self.in_words


def _chance(chance: float) -> str:
    """A forecast is never certain, so it is not rounded to 0% or 100%."""
    return _("under 1%") if chance < 0.01 else _("over 99%") if chance > 0.99 else percent(chance, 0)


@dataclass(frozen=True)
class Forecast:
    """`size` is how many answers the hours can grade, or with a baseline pairs. `notes` are its premises."""

    size: int
    notes: list[str]
    warnings: list[str]
    outlooks: list[Outlook]


def forecast(policy: Policy, hours: float, by: Member) -> Forecast:
    """The caller has checked that `by` sees results."""
    if not 0 < hours <= MOST_HOURS:
        raise Refused(_("Give the clinician-hours as a number above 0, and at most 10,000."))
    team = _Forecaster(policy, hours, by)
    outlooks = [team.outlook(limit) for limit in limits_of(by.project, policy)]
    return Forecast(team.size, team.notes(), PolicyChecks(by.project).warnings(policy), outlooks)


def _prospect(measured: Measured, share: float = 1) -> Prospect:
    """Of another release that is just like the one that was measured."""
    usual = measured.usual.value or 0
    down, up = usual - (measured.worst.value or 0), (measured.best.value or 0) - usual
    error, shift = measured.usual.se or 0, 0.0
    if measured.leniency:
        error, shift = math.hypot(error, measured.leniency.se or 0), measured.leniency.value or 0
    doubt = down + max(shift, 0), up + max(-shift, 0)
    return Prospect(error * math.sqrt(max(measured.size - 2, 1)), usual, share, doubt)


class _Forecaster:
    """It goes by the `reference` run: the baseline, or else the latest."""

    def __init__(self, policy: Policy, hours: float, by: Member) -> None:
        self.policy, self.hours, self.by, self.project = policy, hours, by, by.project
        runs = Run.objects.next_answers().filter(project=self.project, reference="")
        runs = runs.filter(id__in=runs.filter(answers__isnull=False).values("id")).order_by("-created_at")
        run = runs.filter(name=policy.baseline).first() or runs.first()
        self.reference = GatedRun(run, policy) if run else None
        self.pace = pace_of(self.project, [run] if run else [])
        self.by_clinicians = policy.basis == "clinicians"
        self.gradings_each = 2 if policy.baseline and self.by_clinicians else 1
        self.size = min(len(self.answers), int(hours / self._hours_for(1) + 1e-9))

    def _hours_for(self, size: int) -> float:
        return size * self.gradings_each * self.pace.minutes / 60

    @cached_property
    def answers(self) -> list[tuple[str, dict[str, str]]]:
        """The case and labels of each answer that a release would have."""
        if self.reference:
            return [(case, dict(one.blank.attributes)) for (case, _n), one in self.reference.expected.items()]
        cases = labelled_cases(self.project.id)
        ready = [cases[id] for id in edition_actions.ready(self.project).values_list("case", flat=True)]
        return [(case.key, case.attributes) for case in ready] * USUAL_SAMPLES

    def notes(self) -> list[str]:
        facts = {
            "hours": f"{self.hours:g}",
            "size": self.size,
            "answers": len(self.answers),
            "cases": len({case for case, _labels in self.answers}),
            "pace": self.pace.explanation,
        }
        said = [_("A release has %(answers)d answers to %(cases)d cases.")]
        if self.by_clinicians or (self.policy.agreement and not self.policy.validation):
            said += [
                _("%(hours)s clinician-hours grade %(size)d pairs of answers, in one paired audit.")
                if self.gradings_each == 2
                else _("%(hours)s clinician-hours grade %(size)d answers, in one audit."),
                "%(pace)s",
            ]
        notes = [" ".join(sentence % facts for sentence in said)]
        if self.policy.validation:
            notes += self._validation_notes(self.policy.validation.blind_check)
        if self.reference and (suspects := failures.register(self.reference.run, self.policy.suspected_from)):
            message = _(
                "An adjudicator must also rule on every suspected serious failure. The run “%(run)s” has"
                " %(n)d."
            )
            notes.append(message % {"run": self.reference.run.name, "n": len(suspects)})
        return notes

    def _validation_notes(self, check: int) -> list[str]:
        validation = Validation.of(self.project, self.policy)
        if validation.audit:
            sampling_actions.record_look(audit=validation.audit.evidence.audit, by=self.by)
        message = _(
            "The chances below are for a judge that is validated. Each release then takes about %(check)d"
            " minutes for its blind check. Validating a judge takes at least %(audit)d minutes. %(pace)s"
        )
        facts = {
            "check": math.ceil(check * self.pace.minutes),
            "audit": math.ceil(MINIMUM_GRADED * self.pace.minutes),
            "pace": self.pace.explanation,
        }
        return [validation.account, message % facts]

    def outlook(self, limit: Limit) -> Outlook:
        is_of_cases = not (self.by_clinicians or limit.metric)
        inside = [case for case, labels in self.answers if limit.part.holds(labels)]
        size = len(set(inside)) if is_of_cases else self.size
        share = 1 if is_of_cases or not inside else len(inside) / len(self.answers)
        if not inside:
            return Outlook(limit.key, limit.label, _("There is no case for this yet."))
        try:
            if limit.metric:
                prospect, note = self._agreement(limit.metric)
            elif limit.key == BASELINE:
                prospect, note = self._change()
            else:
                prospect, note = self._score(limit, share)
        except TooManyMissing as lack:
            assert self.reference
            return Outlook(limit.key, limit.label, evidence_gaps.explained(lack, self.reference))
        if prospect.value is None:
            supposed = min(1, limit.minimum + SUPPOSED_LEAD)
            prospect = replace(prospect, value=supposed)
            message = _("This gate's judge has no result to go by, so this is for a release at %(value)s.")
            note = message % {"value": limit.written(supposed)}
        passing, failing = prospect.chances(limit.minimum, size) or (0, 0)
        found = Outlook(limit.key, limit.label, note, passing, passing + failing)
        if (margin := prospect.margin(size)) is not None:
            found = _with_tightest(found, limit, (prospect.value or 0) - margin)
        if found.is_unlikely:
            found = replace(found, note=f"{note} {self._needed(prospect, limit, is_of_cases)}")
        return found

    def _needed(self, prospect: Prospect, limit: Limit, is_of_cases: bool) -> str:
        size = prospect.size_for(limit.minimum)
        if size is None:
            return _("No amount of grading would pass it reliably.")
        if is_of_cases:
            return _("To pass reliably it would need about %(n)d such cases.") % {"n": size}
        facts = {
            "hours": f"{self._hours_for(size):,.0f}"
            if self._hours_for(size) >= 10
            else f"{self._hours_for(size):.1f}",
            "n": size,
        }
        if size <= len(self.answers):
            return _("To pass reliably it would need about %(hours)s clinician-hours.") % facts
        return (
            _("To pass reliably it would need about %(hours)s clinician-hours, and a run of %(n)d answers.")
            % facts
        )

    def _measured(self, measure: Callable[[GatedRun], Measured]) -> Measured | None:
        """Only too many missing answers say anything of the next release, so other lacks are passed over."""
        try:
            found = measure(self.reference) if self.reference else None
        except TooManyMissing:
            raise
        except Lacking:
            return None
        return found if found and found.usual.se else None

    def _by_judge(self, part: Part) -> Measured | None:
        return self._measured(lambda run: run.judged_by(run.judge or run.run.judges.first()).measure(part))

    def _by_audit(self, part: Part) -> Measured | None:
        found = self._measured(lambda run: run.audited.measure(part))
        if found:
            self._record_look()
        return found

    def _record_look(self) -> None:
        assert self.reference
        audit = self.reference.evidence_of(self.reference.audited.finished()).audit
        sampling_actions.record_look(audit=audit, by=self.by)

    def _score(self, limit: Limit, share: float) -> tuple[Prospect, str]:
        if self.by_clinicians and (measured := self._by_audit(limit.part)):
            prospect = _prospect(measured, share)
            message = _("This is for a release like “%(run)s”, which clinicians put at %(value)s.")
        elif measured := self._by_judge(limit.part):
            prospect = _prospect(measured, share)
            message = _("This is for a release like “%(run)s”, which the judge put at %(value)s.")
            if self.by_clinicians:
                message += " " + _("Clinicians may score it lower.")
                # An axis has only part of the points, so the usual spread of whole scores would overstate it.
                prospect = prospect if limit.part.axis else replace(prospect, spread=sample_size.WEAK_JUDGE)
        else:
            return Prospect(sample_size.WEAK_JUDGE, share=share), ""
        assert self.reference
        return prospect, message % {
            "run": self.reference.run.name,
            "value": limit.written(prospect.value or 0),
        }

    def _change(self) -> tuple[Prospect, str]:
        whole = (self.by_clinicians and self._by_audit(WHOLE)) or self._by_judge(WHOLE)
        # Each run's doubts count against the difference: the new one's at their worst, the old one's at best.
        doubt = sum(_prospect(whole).doubt) if whole else 0
        spread = (self._paired_spread() if self.by_clinicians else None) or sample_size.PAIRS
        return Prospect(spread, 0, doubt=(doubt, doubt)), _("This is for a release that is truly no worse.")

    def _paired_spread(self) -> float | None:
        paired = Audit.objects.filter(project=self.project, frame__baseline__isnull=False)
        for audit in paired.select_related("frame").order_by("-number"):
            if (found := Evidence(audit).analysis.main.findings).has_intervals:
                return (found.corrected.se or 0) * math.sqrt(found.graded - 2)
        return None

    def _agreement(self, metric: str) -> tuple[Prospect, str]:
        with suppress(Lacking):
            figure = self.reference and self.reference.agreement(metric)
            if self.reference and figure and figure.value is not None and figure.low is not None:
                self._record_look()
                graded = sum(s.graded for s in self.reference.audited.finished().estimates.strata)
                error = (figure.value - figure.low) / z_quantile(self.reference.audited.alpha)
                message = _("This is for a judge that does as it did on “%(run)s”.")
                spread = error * math.sqrt(max(graded, MINIMUM_GRADED))
                return Prospect(spread, figure.value), message % {"run": self.reference.run.name}
        entries = RubricEntry.objects.filter(rubric__in=edition_actions.ready(self.project))
        counts = entries.aggregate(
            cases=Count("rubric", distinct=True),
            all=Count("*"),
            penalties=Count("pk", filter=Q(points__lt=0)),
        )
        # A proportion's standard deviation is at most a half, and kappa's scale is twice as long.
        trials = HARMS_MET * counts["penalties"] if metric == "harms_caught" else counts["all"]
        spread = (1 if metric == "kappa" else 0.5) / math.sqrt(max(trials / max(counts["cases"], 1), 1e-6))
        return Prospect(spread), ""


def _with_tightest(outlook: Outlook, limit: Limit, least: float) -> Outlook:
    """Rounded down to a whole point, so that the limit which is shown is itself attainable."""
    least = math.floor(100 * least + 1e-9) / 100
    if least < (0 if limit.unit in ("share", "coefficient") else -1):
        return outlook
    if limit.key == BASELINE:
        text = _("a drop of %(n)d points") % {"n": round(-100 * least)}
        return replace(outlook, tightest=-least, tightest_text=text)
    return replace(outlook, tightest=least, tightest_text=limit.written(least))
