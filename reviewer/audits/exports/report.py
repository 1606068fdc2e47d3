"""An audit, a gate's decision, or both, as one HTML file that needs nothing else and prints well.

`first_page` is the summary that opens it. This module gathers the detail that follows.
"""

from dataclasses import replace
from typing import Any

from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.gates.policy import HEAVY_PENALTY
from reviewer import __version__
from reviewer.audits.exports.first_page import FirstPage, type_class
from reviewer.audits.exports.provenance import Clinicians
from reviewer.audits.gates.decisions import Decision
from reviewer.audits.models import Audit, Selection
from reviewer.audits.reports import context as report_context
from reviewer.audits.reports.findings import Disagreement, Evidence
from reviewer.audits.reports.never_events import NeverEvents
from reviewer.audits.reports.shared_changes import paired_rows
from reviewer.audits.reports.shared_criteria import AuditCriteria
from reviewer.audits.rulings import disputes, failures, summaries
from reviewer.audits.sampling.actions import record_look
from reviewer.folders import PACKAGE
from reviewer.projects.events import EventType
from reviewer.projects.models import Member
from reviewer.runs import visibility
from reviewer.runs.models import Run
from reviewer.work import blinding

EXPORTED = EventType("report.exported", gettext_lazy("Report exported"))
EXAMPLES = 20
STYLES = ("site.css", "report.css")


def _examples(evidence: Evidence, by: Member) -> list[tuple[Selection, list[Disagreement]]]:
    """The answers with the worst disagreements, never a private holdout's."""
    hidden, found = set(blinding.hidden_cases(by)), dict[Any, list[Disagreement]]()
    for one in NeverEvents(evidence, side=0).put_first(evidence.disagreements()):
        if not (one.item.selection.case.is_holdout or one.item.selection.case_id in hidden):
            found.setdefault(one.item.selection.id, []).append(one)
    chosen = Selection.objects.select_related("answer", "case", "rubric__case_version").in_bulk(
        list(found)[:EXAMPLES]
    )
    return [(chosen[id], some) for id, some in found.items() if id in chosen]


class Report:
    """Clinicians appear under their pseudonyms, since the file is made to be passed on."""

    def __init__(
        self, audit: Audit | None, by: Member, decision: Decision | None = None, *, with_text: bool = False
    ) -> None:
        self.audit, self.by, self.decision, self.with_text = audit, by, decision, with_text
        self.evidence = evidence = Evidence(audit) if audit else None
        self.examples = _examples(evidence, by) if evidence and with_text else []
        self.disputes = disputes.disputes(evidence) if evidence else []
        self.ruled_disputes = summaries.of_disputes(evidence, self.disputes, by) if evidence else []
        heavy = decision.gate.policy.suspected_from if decision else HEAVY_PENALTY
        if decision:
            tested, runs = decision.run, [decision.run]
        else:
            assert audit
            tested = audit.frame.run
            runs = list(Run.objects.filter(id__in=audit.frame.run_ids).order_by("created_at"))
        suspects_in = {run: failures.register(run, heavy) for run in runs}
        self.registers = []
        for run, suspects in suspects_in.items():
            listed = summaries.of_failures(run, suspects, by)
            self.registers.append((run, failures.by_kind(suspects.values()), listed))
        self.summary = FirstPage(tested, decision, evidence, suspects_in[tested].values(), by)
        # The audit that speaks for the judge may be another run's. It is read now, since `log` holds a lock.
        self._judges_audit = self.summary.trust.evidence if self.summary.trust else None

    @property
    def _ruled(self) -> list[summaries.Ruled]:
        return [*self.ruled_disputes, *(one for _run, _table, listed in self.registers for one in listed)]

    @property
    def exposures(self) -> list[blinding.ExposureKey]:
        quoted = [s for selection, _ in self.examples for s in visibility.whole_exposures(selection.answer)]
        return [*quoted, *summaries.exposures(self._ruled, self.with_text)]

    def log(self) -> None:
        if self._judges_audit:
            record_look(audit=self._judges_audit.audit, by=self.by)
        subject = self.audit.id if self.audit else None
        gate = self.decision.gate.id if self.decision else None
        EXPORTED.log(self.by, subject, gate=gate, with_text=self.with_text)

    def as_html(self) -> bytes:
        summary, judges_audit = self.summary, self._judges_audit
        clinicians = {
            _("Graded this run"): summary.graders,
            _("Reviewed its suspected failures"): summary.adjudicators,
            _("Wrote the rubrics"): summary.authors,
        }
        style = "".join((PACKAGE / "static" / name).read_text(encoding="utf-8") for name in STYLES)
        context: dict[str, Any] = {
            "summary": summary,
            "heavy": HEAVY_PENALTY,
            "clinicians": [(work, people) for work, people in clinicians.items() if people.total],
            "judge_checkers": Clinicians.of(judges_audit.graders if judges_audit else (), self.by),
            "decision": self.decision,
            "project": self.by.project,
            "is_file": True,
            "with_text": self.with_text,
            "registers": self.registers,
            "style": SafeString(style),
            "made": timezone.now(),
            "version": __version__,
        }
        if self.evidence:
            context |= self._of_audit(self.evidence)
        first_page = render_to_string("audits/printed/first_page.html", context)
        context |= {"first_page": first_page, "type_class": type_class(first_page)}
        return render_to_string("audits/report.html", context).encode()

    def _of_audit(self, evidence: Evidence) -> dict[str, Any]:
        by = self.by
        context = report_context.overview(evidence, by, {one.answer.id for one in self._ruled})
        parts, criteria = [], AuditCriteria(evidence, by)
        for side, (name, estimates) in enumerate(context["sides"]):
            judges = [
                {
                    **report_context.of_judge(evidence, side, n),
                    "parts": report_context.agreement_by_part(estimates, n, by),
                }
                for n in range(len(evidence.judges))
            ]
            charts = [
                chart
                for chart in report_context.charts(evidence, side, by, named=False)
                if not (side and chart.key == "difference")
            ]
            tables = [
                (judge, [replace(row, criterion=row.criterion.to_pass_on(self.with_text)) for row in rows])
                for judge, rows in criteria.by_judge(side)
                if rows
            ]
            parts.append((name, estimates, judges, charts, tables))
        return context | {
            "examples": self.examples,
            "parts": parts,
            "criteria": criteria,
            "paired_rows": [
                replace(row, criterion=row.criterion.to_pass_on(self.with_text))
                for row in paired_rows(criteria)
            ],
            "disputes": {
                "total": len(self.disputes),
                "ruled": sum(bool(one.ruled) for one in self.disputes),
                "waiting": sum(one.is_referred and not one.ruled for one in self.disputes),
                "listed": self.ruled_disputes,
            },
        }
