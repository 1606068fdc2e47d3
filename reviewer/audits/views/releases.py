"""Checking a release from start to decision, on one page."""

from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from reviewer.audits.gates.requirements import outcome_in_words
from reviewer.audits.models import DecisionRecord, Gate
from reviewer.audits.releases import markdown
from reviewer.audits.releases.actions import start_release
from reviewer.audits.releases.forms import MinutesForm, ReleaseForm
from reviewer.audits.releases.report import ReleaseReport, ReleaseState
from reviewer.audits.visibility import releases_of
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import RESULT_READERS, require
from reviewer.projects.web.pages import go, member_page, page_of, posted, problems_shown_on
from reviewer.runs import visibility
from reviewer.runs.access import require_results
from reviewer.runs.views.operations import progress_of


def _for_a_grader(request: HttpRequest, member: Member) -> HttpResponseBase:
    if request.method == "POST":
        require_results(member)
    return render(request, "audits/releases.html", {"is_grading": True})


@member_page(*RESULT_READERS)
def listed(request: HttpRequest, member: Member) -> HttpResponseBase:
    if visibility.is_grading(member):
        return _for_a_grader(request, member)
    form = ReleaseForm(posted(request), project=member.project)
    if form.is_bound:
        require(member, Role.AUDITOR)
    if form.is_valid():
        with problems_shown_on(form):
            return go(member, "release", start_release(**form.arguments(), by=member).id)
    page = page_of(request, releases_of(member).order_by("-created_at"))
    records = DecisionRecord.objects.filter(run__in=[one.run_id for one in page]).only(
        "gate", "run", "outcome", "at"
    )
    latest = {(record.gate_id, record.run_id): record for record in records.order_by("at")}
    context = {
        "form": form,
        "has_gate": Gate.objects.filter(project=member.project, retirement=None).exists(),
        "runs": visibility.visible_runs(member).filter(reference=""),
        "page": page,
        "rows": [
            (one, record, record and outcome_in_words(record.outcome))
            for one in page
            for record in [latest.get((one.gate_id, one.run_id))]
        ],
    }
    return render(request, "audits/releases.html", context)


@member_page(*RESULT_READERS)
def release(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    found = get_object_or_404(releases_of(member), id=id)
    if visibility.is_grading(member):  # whoever began it may since have been given some of its answers
        return _for_a_grader(request, member)
    minutes = None if found.minutes is None else round(found.minutes)
    form = MinutesForm(posted(request), initial={"minutes": minutes})
    if form.is_bound:
        require(member, Role.AUDITOR)
    if form.is_valid():
        with problems_shown_on(form):
            start_release(gate=found.gate, run_name=found.run.name, **form.arguments(), by=member)
            return go(member, "release", id)
    report = ReleaseReport(found, member)
    context = {
        **(progress_of(report.calls, member) if report.calls else {}),
        "release": found,
        "report": report,
        "is_working": report.state == ReleaseState.WORKING,
        "decision": report.decision,
        "comparison": report.comparison,
        "summary": report.decision and markdown.summary(report),
        "form": form,
    }
    return render(request, "audits/release.html", context)
