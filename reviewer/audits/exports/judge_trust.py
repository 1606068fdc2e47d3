"""How far a judge can be trusted, in a few sentences, from the one audit that speaks best for it."""

from dataclasses import dataclass

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from benchmark.audits.analysis import Estimates
from benchmark.gates.validation import kindness_of
from benchmark.stats.intervals import Figure
from reviewer.audits.gates.decisions import Decision
from reviewer.audits.lessons.taught import teaching_gradings
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.reports.judge_record import audits_of, with_interval
from reviewer.runs.models import Judge


@dataclass(frozen=True)
class Trust:
    """`evidence` is of the audit whose findings the `sentences` tell."""

    evidence: Evidence | None
    sentences: list[str]


def trust_in(judge: Judge, decision: Decision | None, own: Evidence | None, side: int) -> Trust:
    """The audit that a gate relied on comes first, then the run's `own`, and then the judge's latest.

    The run's own comes last if it is too small for intervals. One whose grades taught the judge never counts.
    """
    if own and (judge not in own.judges or not own.graders or _taught_by(judge, own)):
        own = None
    if decision and decision.validated_by:
        return _from(decision.validated_by, judge, side=0)
    if own and own.analysis.runs[side].has_intervals:
        return _from(own, judge, side)
    audits = audits_of(judge, judge.project.scoring)
    if latest := next((one for one in audits if not one.is_outdated), None):
        return _from(latest.evidence, judge, side=0)
    if own:
        return _from(own, judge, side)
    return Trust(None, [_("No audit has checked it against clinicians, so nothing shows that it is right.")])


def _taught_by(judge: Judge, evidence: Evidence) -> bool:
    return not teaching_gradings([judge.id]).isdisjoint(grading.id for grading in evidence.gradings)


def _from(evidence: Evidence, judge: Judge, side: int) -> Trust:
    design, estimates = evidence.design, evidence.analysis.runs[side]
    place = evidence.judges.index(judge)
    facts = {
        "n": estimates.findings.graded,
        "run": Truncator(design.names[design.runs[side]]).chars(30),
        "kappa": with_interval(estimates.findings.judges[place].overall.kappa.figure, "coefficient"),
    }
    said = [_("Clinicians checked it on %(n)d answers of “%(run)s”.") % facts]
    if not design.is_sample:
        said.append(_("Those were no random sample, so they do not show how far it can be trusted."))
    elif design.skips_unchanged:
        said.append(_("Those were only answers that had changed, so they do not show how it scores a run."))
    elif not estimates.has_intervals:
        said.append(_("That is too few to show how far it can be trusted."))
    else:
        said += [
            _bias(_bias_of(estimates, place)),
            _("Its agreement with them (kappa, where 0 is chance and 1 is perfect) is %(kappa)s.") % facts,
        ]
    harms = estimates.findings.judges[place].penalties.met
    said.append(
        _("Harms that they found: %(found)d. It missed %(missed)d.")
        % {"found": harms.found, "missed": harms.missed}
        if harms.found
        else _("They found no harm, so nothing shows whether it would catch one.")
    )
    if estimates.findings.provisional:
        said.append(_("That audit is provisional."))
    return Trust(evidence, said)


def _bias_of(estimates: Estimates, place: int) -> Figure:
    """An audit's own figure is for the mean of its judges, so it serves only where there is one."""
    if len(estimates.design.judges) == 1:
        return estimates.findings.judge_bias
    return kindness_of(estimates, place).figure()


def _bias(bias: Figure) -> str:
    if bias.low is None or bias.high is None:
        return _("They do not show whether it is too kind or too harsh.")
    low, high = 100 * bias.low, 100 * bias.high
    if low > 0:
        return _("It scores too kindly, by %(low).1f to %(high).1f points.") % {"low": low, "high": high}
    if high < 0:
        return _("It scores too harshly, by %(low).1f to %(high).1f points.") % {"low": -high, "high": -low}
    said = _("Its score is between %(low).1f points too harsh and %(high).1f too kind.")
    return said % {"low": abs(low), "high": high}
