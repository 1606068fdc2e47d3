"""A policy's limits applied to a run, on whichever evidence the policy lets count."""

import math
from contextlib import suppress
from dataclasses import replace

from django.utils.translation import gettext as _

from benchmark.gates import validation
from benchmark.gates.judge_measures import Lacking, Measured
from benchmark.gates.policy import Outcome, at_least
from benchmark.gates.samples import Sample
from benchmark.scores.scoring import Scoring
from benchmark.stats import ranges
from benchmark.stats.intervals import ALPHA, Figure
from reviewer.audits.gates import evidence_gaps
from reviewer.audits.gates.limits import BASELINE, Limit, limits_of
from reviewer.audits.gates.metrics import GatedRun, NoBaseline
from reviewer.audits.gates.requirements import Requirement
from reviewer.audits.gates.validation import Reliance
from reviewer.projects.web.formatting import shown


class Measuring:
    """It notes the `samples` that the limits drew on. The run's own comes first."""

    def __init__(self, gated: GatedRun, reliance: Reliance | None) -> None:
        self.gated, self.reliance, self.limits = gated, reliance, limits_of(gated.run.project, gated.policy)
        self.by_clinicians = not reliance.holds if reliance else gated.policy.basis == "clinicians"
        uses_audit = self.by_clinicians or any(limit.metric for limit in self.limits)
        self.samples: list[Sample] = [gated.audited.sample] if uses_audit and gated.audited.sample else []
        self.looks_at_change = 1
        self._margin = math.inf  # the least by which a validated judge's scores have passed a limit

    @property
    def needs_own_score(self) -> bool:
        """Otherwise its one limit is on the change from the baseline, which the changed pairs alone give."""
        return [limit.key for limit in self.limits] != [BASELINE]

    def requirements(self) -> list[Requirement]:
        evidence = self._evidence()
        if self.reliance is None:
            return [evidence, *(self._against(limit, self.by_clinicians) for limit in self.limits)]
        if self.by_clinicians:
            evidence = replace(evidence, reason=f"{self.reliance.why_not} {evidence.reason}")
            return [evidence, *(self._against(limit, by_clinicians=True) for limit in self.limits)]
        limits = list(map(self._by_clinicians_or_judge, self.limits))
        return [
            evidence,
            Requirement("validation", _("A validated judge"), Outcome.PASS, self.reliance.validation.account),
            Requirement("blind_check", _("A blind check of this run"), *self.reliance.of_check(self._margin)),
            *limits,
        ]

    def _by_clinicians_or_judge(self, limit: Limit) -> Requirement:
        """A validated judge stands in for clinicians, so it never overrules an audit that decides."""
        before, looks = list(self.samples), self.looks_at_change
        self.samples += [own] if limit.key != BASELINE and (own := self.gated.audited.sample) else []
        found = self._against(limit, by_clinicians=True)
        if found.outcome != Outcome.NOT_ENOUGH_EVIDENCE:
            said = _("That figure is clinicians', since their audit of this run is enough to decide it.")
            return replace(found, reason=f"{found.reason} {said}") if self.samples != before else found
        self.samples, self.looks_at_change = before, looks
        found = self._against(limit, by_clinicians=False)
        if found.outcome == Outcome.PASS and found.figure and found.figure.low is not None:
            self._margin = min(self._margin, found.figure.low - limit.minimum)
        return found

    def _lacking(self, key: str, label: str, lack: Lacking) -> Requirement:
        return Requirement(key, label, Outcome.NOT_ENOUGH_EVIDENCE, evidence_gaps.explained(lack, self.gated))

    def _evidence(self) -> Requirement:
        gated = self.gated
        label = _("A finished audit") if self.by_clinicians else _("Scores for the whole run")
        try:
            if self.by_clinicians:
                reason = self._finished_audit()
            else:
                message = (
                    _(
                        "The judge “%(judge)s” scored %(n)d answers. Its scores are not corrected by any"
                        " audit."
                    )
                    if self.reliance
                    else _(
                        "The judge “%(judge)s” scored %(n)d answers. These scores use no clinician's grade."
                    )
                )
                reason = message % {
                    "judge": gated.policy.judge,
                    "n": len(gated.judged_by(gated.judge).scored()),
                }
        except Lacking as lack:
            return self._lacking("evidence", label, lack)
        return Requirement("evidence", label, Outcome.PASS, reason)

    def _finished_audit(self) -> str:
        audited, sample = self.gated.audited, self.gated.audited.sample
        if not (self.needs_own_score or (sample and sample.is_complete)):
            with suppress(NoBaseline):
                baseline = self.gated.baseline.audited
                if audited.pairs_with(
                    baseline
                ).keys() == audited.expected.keys() and not audited.changed_from(baseline):
                    return _(
                        "Every answer has the same words as the baseline's, so there is nothing to grade."
                    )
                if paired := audited.paired_sample(baseline):
                    sample = paired
                    self.samples.insert(0, paired)
        sample = sample.finished() if sample else audited.finished()
        return _("The audit “%(name)s” has %(n)d of its %(all)d planned gradings.") % {
            "name": sample.audit.name,
            "n": sum(stratum.received for stratum in sample.estimates.strata),
            "all": sum(stratum.planned for stratum in sample.estimates.strata),
        }

    def _figure(self, limit: Limit, by_clinicians: bool) -> tuple[Figure, str]:
        """With a sentence on any allowance that it makes for leniency."""
        gated = self.gated
        if limit.metric:
            return gated.agreement(limit.metric), ""
        if limit.key != BASELINE:
            measured = (gated.audited if by_clinicians else gated.judged_by(gated.judge)).measure(limit.part)
            return measured.figure(gated.audited.alpha if by_clinicians else ALPHA), _leniency(measured)
        if not by_clinicians and self.reliance:
            scoring = Scoring(gated.run.project.scoring)
            widest = max((one.span(scoring) for one in gated.expected.values()), default=1)
            return validation.judged_change(gated.judged_change(), widest), ""
        if not by_clinicians:
            return gated.judged_change().figure(), ""
        change = gated.audited_change()
        self.samples += change.samples
        self.looks_at_change = change.looks
        return change.measured.figure(ALPHA / change.looks), ""

    def _hardly_changed(self, limit: Limit) -> Requirement | None:
        """A run that all but repeats its baseline meets the limit whatever its few new answers are like.

        A gate on the judge alone speaks of new cases like these, on which the runs could still differ.
        """
        bounds = self.gated.bounds_of_change() if self.gated.policy.basis != "judge" else None
        if bounds is None or bounds.low is None or bounds.low < limit.minimum:
            return None
        reason = (
            _(
                "So few answers differ from the baseline's that the score cannot have fallen by more than"
                " %(n).1f points."
            )
            % {"n": -100 * bounds.low}
            if bounds.low
            else _("The answers have the same words as the baseline's, so the change is exactly 0.")
        )
        return Requirement(limit.key, limit.label, Outcome.PASS, reason, bounds)

    def _in_range(self, figure: Figure, limit: Limit) -> Figure:
        """What an axis can be depends on the rubrics, so its unit alone cannot say."""
        if not limit.part.axis:
            return figure
        inside = [one.blank for one in self.gated.expected.values() if limit.part.holds(one.blank.attributes)]
        return ranges.ranged(
            figure, ranges.of_axis(inside, limit.part.axis, Scoring(self.gated.run.project.scoring))
        )

    def _against(self, limit: Limit, by_clinicians: bool) -> Requirement:
        try:
            if limit.key == BASELINE and (settled := self._hardly_changed(limit)):
                return settled
            figure, allowance = self._figure(limit, by_clinicians)
        except Lacking as lack:
            return self._lacking(limit.key, limit.label, lack)
        outcome, text = at_least(figure, limit.minimum), shown(self._in_range(figure, limit), limit.unit)
        if figure.value is None:
            reason = _("No graded answer bears on this.")
        elif not text["interval"]:
            reason = _("It is %(value)s, from too few answers, or too alike, for an interval.") % text
        else:
            reason = {
                Outcome.PASS: _("It is %(value)s (%(interval)s). The whole interval is high enough."),
                Outcome.FAIL: _("It is %(value)s (%(interval)s). The whole interval is too low."),
                Outcome.NOT_ENOUGH_EVIDENCE: _(
                    "It is %(value)s (%(interval)s). The interval lies on both sides of the limit, so it is"
                    " not known whether the limit is met."
                ),
            }[outcome] % text
        return Requirement(limit.key, limit.label, outcome, f"{reason} {allowance}".strip(), figure)


def _leniency(measured: Measured) -> str:
    if measured.assumed_leniency:
        message = _(
            "A few of the clinicians graded most of these cases, and too little else to show how lenient"
            " they are. So the interval is %(n).1f points wider on each side. Another clinician for these"
            " cases would narrow it."
        )
        return message % {"n": 100 * measured.assumed_leniency}
    if measured.leniency:
        return _(
            "A few of the clinicians graded most of these cases, so the interval allows for how lenient they"
            " were on cases that colleagues graded too."
        )
    return ""
