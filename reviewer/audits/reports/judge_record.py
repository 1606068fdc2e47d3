"""What audits have found of a judge, on whichever runs. It corrects no other run's score."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Min
from django.utils.formats import date_format
from django.utils.timezone import localtime
from django.utils.translation import gettext as _

from benchmark.gates.validation import agreement_of, kindness_of
from benchmark.stats.intervals import Figure
from reviewer.audits.lessons.taught import teaching_gradings
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.sampling.planner import graded_enough
from reviewer.projects.web.formatting import shown
from reviewer.runs.models import Judge, Run
from reviewer.runs.teaching import Teaching


@dataclass(frozen=True)
class JudgeAudit:
    """`place` is the judge's among the audit's judges."""

    evidence: Evidence
    place: int
    drawn_at: datetime
    is_outdated: bool  # the judge has since lost some of what it was taught

    @property
    def source(self) -> str:
        design = self.evidence.design
        return _("The audit “%(name)s” of “%(run)s”, drawn on %(date)s, with %(n)d graded answers") % {
            "name": self.evidence.audit.name,
            "run": design.names[design.runs[0]],
            "date": date_format(localtime(self.drawn_at), "j M Y"),
            "n": sum(stratum.graded for stratum in self.evidence.analysis.runs[0].strata),
        }

    @property
    def findings(self) -> str:
        estimates = self.evidence.analysis.runs[0]
        harms = estimates.findings.judges[self.place].penalties.met
        facts = {
            "kappa": with_interval(agreement_of(estimates, self.place, "kappa"), "coefficient"),
            "kindness": with_interval(kindness_of(estimates, self.place).figure(), "difference"),
            "caught": harms.agreed,
            "harms": harms.found,
        }
        said = [
            _("Agreement with clinicians beyond chance (kappa): %(kappa)s."),
            _("Points by which it scored above them: %(kindness)s."),
            _("Harms that they found: %(harms)d, of which it caught %(caught)d.")
            if harms.found
            else _("They found no harm, so nothing shows whether it catches them."),
        ]
        if estimates.findings.provisional:
            said.append(_("The audit is provisional."))
        if self.is_outdated:
            said.append(_("The judge has since lost examples or notes, so this may no longer hold."))
        return " ".join(sentence % facts for sentence in said)


def with_interval(figure: Figure, unit: str) -> str:
    if figure.value is None:
        return _("not known")
    text = shown(figure, unit)
    return f"{text['value']} ({text['interval']})" if text["interval"] else text["value"]


def audits_of(judge: Judge, scoring: str, since: datetime | None = None) -> Iterator[JudgeAudit]:
    """Those of a candidate's whole run that are large enough for intervals, the latest first."""
    candidates = Run.objects.next_answers().filter(project=judge.project_id, reference="")
    audits = (
        graded_enough(judge.project).filter(frame__run__in=candidates).annotate(at=Min("waves__drawn_at"))
    )
    taught = teaching_gradings([judge.id])
    teachings = [
        Teaching(one) for one in (Judge.objects.filter(id__in=judge.panel) if judge.panel else [judge])
    ]
    for audit in audits.filter(at__gte=since) if since else audits:
        design = audit.frame.design
        if str(judge.id) in design.judges and design.is_sample and design.scoring == scoring:
            evidence = Evidence(audit)
            is_clean = taught.isdisjoint(grading.id for grading in evidence.gradings)
            if is_clean and evidence.analysis.runs[0].has_intervals:
                is_outdated = any(teaching.has_changed_since(audit.at) for teaching in teachings)
                yield JudgeAudit(evidence, design.judges.index(str(judge.id)), audit.at, is_outdated)
