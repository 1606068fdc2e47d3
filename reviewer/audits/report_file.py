"""An audit, a gate's decision, or both, as one HTML file that needs nothing else and prints well."""

from dataclasses import replace
from typing import Any

from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy

from benchmark.gates import HEAVY_PENALTY
from reviewer import __version__
from reviewer.audits import drawing, failures, presenting
from reviewer.audits.decisions import Decision
from reviewer.audits.findings import Disagreement, Evidence
from reviewer.audits.models import Audit, Selection
from reviewer.folders import PACKAGE
from reviewer.projects.errors import NotPermitted
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member
from reviewer.projects.permissions import RESULT_READERS, require
from reviewer.runs import visibility
from reviewer.runs.models import Run
from reviewer.work import blinding

EXPORTED = EventType("report.exported", gettext_lazy("Report exported"))
EXAMPLES = 20


def _examples(evidence: Evidence, by: Member) -> list[tuple[Selection, list[Disagreement]]]:
    """The answers with the worst disagreements, never a private holdout's."""
    hidden, found = set(blinding.hidden_cases(by)), dict[Any, list[Disagreement]]()
    for one in evidence.disagreements():
        if not (one.item.selection.case.is_holdout or one.item.selection.case_id in hidden):
            found.setdefault(one.item.selection.id, []).append(one)
    chosen = Selection.objects.select_related("answer", "case", "rubric__case_version").in_bulk(
        list(found)[:EXAMPLES]
    )
    return [(chosen[id], some) for id, some in found.items() if id in chosen]


def text_sights(audit: Audit, by: Member) -> list[blinding.Sight]:
    return [
        sight
        for selection, _ in _examples(Evidence(audit), by)
        for sight in visibility.whole_sights(selection.answer)
    ]


def export_report(
    *, audit: Audit | None, by: Member, decision: Decision | None = None, with_text: bool = False
) -> bytes:
    """Clinicians appear under their pseudonyms, since the file is made to be passed on."""
    require(by, *RESULT_READERS, on=audit)
    if not visibility.sees_results(by):
        raise NotPermitted
    context: dict[str, Any] = {"decision": decision, "project": by.project, "is_file": True}
    runs = [decision.run] if decision else []
    if audit:
        evidence = Evidence(audit)
        drawing.record_look(audit=audit, by=by)
        examples = _examples(evidence, by) if with_text else []
        blinding.show(
            sights=[s for selection, _ in examples for s in visibility.whole_sights(selection.answer)], to=by
        )
        context |= presenting.overview(evidence, by) | {"examples": examples, "parts": []}
        runs = runs or list(Run.objects.filter(id__in=evidence.design.runs).order_by("created_at"))
        for side, (name, estimates) in enumerate(context["sides"]):
            judges = [
                {
                    **presenting.of_judge(evidence, side, n),
                    "parts": presenting.agreement_by_part(estimates, n, by),
                }
                for n in range(len(evidence.judges))
            ]
            charts = [
                c
                for c in presenting.charts(evidence, side, by, named=False)
                if not (side and c.key == "difference")
            ]
            context["parts"].append((name, estimates, judges, charts))
    heavy = decision.gate.policy.heavy_penalty if decision else HEAVY_PENALTY
    registers = [(run, failures.by_kind(failures.register(run, heavy).values())) for run in runs]
    context |= {
        "tables": [replace(table, title=f"{table.title}: {run.name}") for run, table in registers],
        "style": SafeString((PACKAGE / "static" / "site.css").read_text(encoding="utf-8")),
        "made": timezone.now(),
        "version": __version__,
    }
    _log(by, audit, decision, with_text)
    return render_to_string("audits/report.html", context).encode()


@action
def _log(by: Member, audit: Audit | None, decision: Decision | None, with_text: bool) -> None:
    EXPORTED.log(by, audit.id if audit else None, gate=decision and decision.gate.id, with_text=with_text)
