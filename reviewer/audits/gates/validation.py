"""Whether a gate may rest on its judge's scores: the judge's validation, and the run's blind check."""

import math
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from django.utils import timezone
from django.utils.translation import gettext as _

from benchmark.audits.findings import MINIMUM_GRADED
from benchmark.gates.judge_measures import MOST_MISSING
from benchmark.gates.policy import Outcome, Policy
from benchmark.gates.samples import RunAudit
from benchmark.gates.validation import KINDNESS, Check, Showing, deciding
from benchmark.stats.intervals import ALPHA
from reviewer.audits.gates.limits import METRICS, unit_of
from reviewer.audits.gates.metrics import GatedRun
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.reports.judge_record import JudgeAudit, audits_of, with_interval
from reviewer.projects.models import Project
from reviewer.runs.models import Judge


def _fewest_recent(policy: Policy) -> int:
    assert policy.validation
    return min(policy.validation.blind_check, MINIMUM_GRADED)


@dataclass(frozen=True)
class Validation:
    """The audit that speaks for a policy's judge today, if there is one."""

    policy: Policy
    audit: JudgeAudit | None = None
    showing: Showing | None = None
    is_outdated: bool = False  # there was one, before the judge lost some of what it was taught

    @classmethod
    def of(cls, project: Project, policy: Policy) -> "Validation":
        assert policy.validation
        judge = Judge.objects.filter(project=project, name=policy.judge).first()
        since, found = timezone.now() - timedelta(days=policy.validation.days), []
        is_outdated = False
        for one in reversed(list(audits_of(judge, project.scoring, since))) if judge else ():
            # Drawing the same words again keeps their old grades, which must not renew a validation.
            if sum(g.submitted_at >= since for g in one.evidence.gradings) < _fewest_recent(policy):
                continue
            if one.is_outdated:
                is_outdated = True
                continue
            looks = max(one.evidence.audit.waves.count(), one.evidence.design.decision_points)
            if showing := Showing.of(one.evidence.analysed(ALPHA / looks), one.place, policy):
                found.append((one, showing))
        chosen = deciding([showing for _audit, showing in found], policy)
        return cls(policy, is_outdated=is_outdated) if chosen is None else cls(policy, *found[chosen])

    @property
    def holds(self) -> bool:
        return self.showing is not None and self.showing.validates(self.policy)

    @property
    def is_ruled_out(self) -> bool:
        """More grading would hardly validate the judge."""
        return self.showing is not None and Outcome.FAIL in self.showing.outcomes(self.policy).values()

    @property
    def account(self) -> str:
        assert self.policy.validation
        facts = {"judge": self.policy.judge, "days": self.policy.validation.days}
        if self.is_outdated:
            message = _(
                "The judge “%(judge)s” is not validated: it has lost examples or notes since it was"
                " audited. Audit it again, or teach a new version."
            )
            return message % facts
        if not (self.audit and self.showing):
            message = _(
                "The judge “%(judge)s” is not validated: no audit of it in the last %(days)d days is"
                " finished, with 30 answers or more, of which %(n)d were graded in that time."
            )
            return message % {**facts, "n": _fewest_recent(self.policy)}
        message = (
            _("%(audit)s, validates the judge “%(judge)s”.")
            if self.holds
            else _("%(audit)s, does not validate the judge “%(judge)s”.")
        )
        figures = {
            metric: (str(METRICS[metric]), with_interval(figure, unit_of(metric)))
            for metric, figure in self.showing.agreement.items()
        }
        kindness = with_interval(self.showing.kindness.figure(self.showing.alpha), "difference")
        figures[KINDNESS] = _("Points by which it scores above clinicians"), kindness
        wording = {
            Outcome.PASS: "%s: %s.",
            Outcome.FAIL: _("%s: %s, which is not good enough."),
            Outcome.NOT_ENOUGH_EVIDENCE: _("%s: %s, which is too uncertain."),
        }
        found = [
            wording[outcome] % figures[key] for key, outcome in self.showing.outcomes(self.policy).items()
        ]
        return " ".join([message % {**facts, "audit": self.audit.source}, *found])


class Reliance:
    """`was_overturned` is whether a decision on record says so. More grading never undoes that."""

    def __init__(self, gated: GatedRun, was_overturned: bool) -> None:
        self.gated, self.was_overturned = gated, was_overturned
        self.validation = Validation.of(gated.run.project, gated.policy)

    @cached_property
    def _checks(self) -> dict[RunAudit, Check]:
        """Every audit of the run is one. Closing an unfinished one does not take back what it found."""
        showing, terms, found = self.validation.showing, self.gated.policy.validation, {}
        assert terms
        for audit, evidence in self.gated.audits.items() if showing else ():
            names = [judge.name for judge in evidence.judges]
            if showing and audit.side == 0 and self.gated.policy.judge in names:
                place = names.index(str(self.gated.policy.judge))
                found[audit] = Check.of(audit.analysis, place, showing.kindness, terms.blind_check)
        return found

    @cached_property
    def overturning(self) -> RunAudit | None:
        done = (audit for audit, check in self._checks.items() if check.is_in or audit.is_closed)
        return next((audit for audit in done if self._checks[audit].overturns), None)

    @property
    def is_overturned(self) -> bool:
        return self.was_overturned or (self.validation.holds and self.overturning is not None)

    @property
    def holds(self) -> bool:
        return self.validation.holds and not self.is_overturned

    @cached_property
    def check(self) -> RunAudit | None:
        """The largest finished one that could draw from the whole run, or else the latest that can finish."""

        def suits(audit: RunAudit) -> bool:
            design = audit.analysis.design
            is_ours = not design.is_paired or design.names[design.runs[1]] == self.gated.policy.baseline
            return is_ours and len(audit.rows) >= (1 - MOST_MISSING) * len(self.gated.expected)

        suited = list(filter(suits, self._checks))
        finished = [audit for audit in suited if self._checks[audit].is_finished]
        under_way = [audit for audit in suited if not audit.is_closed]
        return max(finished, key=lambda audit: audit.size, default=under_way[-1] if under_way else None)

    @property
    def evidence(self) -> list[Evidence]:
        """Of each audit whose findings a decision tells."""
        checks = [self.gated.audits[audit] for audit in (self.check, self.overturning) if audit]
        told = [*checks, *([self.validation.audit.evidence] if self.validation.audit else [])]
        return list({evidence.audit: evidence for evidence in told}.values())

    def _found(self, audit: RunAudit) -> str:
        check = self._checks[audit]
        is_kinder = round(100 * (check.excess.value or 0), 1) > 0
        if not check.is_paired:
            gap = (
                _("The judge was %(gap).1f points kinder to them than in its validation.")
                if is_kinder
                else _("The judge was no kinder to them than in its validation.")
            )
        elif is_kinder:
            gap = _(
                "On those pairs, the judge favoured this run over its baseline by %(gap).1f points more"
                " than they did."
            )
        else:
            gap = _("On those pairs, the judge did not favour this run over its baseline more than they did.")
        facts = {"n": check.graded, "name": audit.name, "gap": 100 * (check.excess.value or 0)}
        return " ".join(
            one % facts for one in (_("Clinicians graded %(n)d answers blind, in the audit “%(name)s”."), gap)
        )

    def of_check(self, margin: float) -> tuple[Outcome, str]:
        """`margin` is the least by which the judge's scores pass a limit."""
        assert self.gated.policy.validation
        size, unsure = self.gated.policy.validation.blind_check, Outcome.NOT_ENOUGH_EVIDENCE
        if self.check is None:
            return unsure, _("Still needed: a blind check of %(n)d of this run's answers.") % {"n": size}
        check, found = self._checks[self.check], self._found(self.check)
        if not check.is_finished:
            message = _(
                "The check “%(name)s” has %(n)d graded answers. It needs %(least)d, and 90%% of those that"
                " were drawn."
            )
            return unsure, message % {"name": self.check.name, "n": check.graded, "least": size}
        if against := [audit.name for audit, other in self._checks.items() if other.overturns]:
            message = _("The audit “%(name)s” is unfinished, and so far its grades go against the judge.")
            return unsure, message % {"name": against[0]}
        if check.leaves_in_doubt(margin):
            message = _(
                "That may be chance, but over the whole run it is more than the %(n).1f points by which the"
                " judge passes it. A larger check would tell."
            )
            return unsure, f"{found} {message % {'n': 100 * margin}}"
        if (
            self.validation.audit
            and self.gated.audits[self.check].audit == self.validation.audit.evidence.audit
        ):
            return Outcome.PASS, _("The audit that validates the judge is of this run.")
        if check.would_catch is None:
            return Outcome.PASS, f"{found} {_('That is too few to test, but no other answer changed.')}"
        message = _(
            "That does not overturn it. A check this small catches an error of about %(n)d points in the"
            " run's score four times in five, and can miss a smaller one."
        )
        return Outcome.PASS, f"{found} {message % {'n': math.ceil(100 * check.would_catch)}}"

    @property
    def why_not(self) -> str:
        """Why clinicians' scores count instead."""
        if not self.is_overturned:
            said = [self.validation.account]
        else:
            said = [self._found(self.overturning)] if self.overturning else []
            said.append(_("The blind check overturned the judge's validation for this run."))
        return " ".join([*said, _("So clinicians' scores count, and not the judge's.")])
