"""The addresses that each hand out one kind of export. The catalogue says who may."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from benchmark.bundles.verification import verify
from benchmark.formats import CASE_FORMATS
from reviewer.audits.access import the_audit, the_gate
from reviewer.audits.forms import VerifyForm
from reviewer.audits.views import gates
from reviewer.portal.exports import actions
from reviewer.portal.exports.plans import Wanted
from reviewer.portal.exports.responses import file_response
from reviewer.projects.models import Member
from reviewer.projects.web.pages import member_page
from reviewer.rubrics.models import Edition
from reviewer.runs.access import the_run
from reviewer.work.exposure_warnings import warning_before


def respond(request: HttpRequest, member: Member, wanted: Wanted) -> HttpResponseBase:
    """The file, or first a warning if it would bar the member from blind work."""
    plan = actions.prepare(wanted, member)
    if warning := warning_before(request, member, plan.exposures):
        return warning
    return file_response(wanted, plan, member)


def _edition(member: Member, number: int | None) -> Edition | None:
    return None if number is None else get_object_or_404(Edition, project=member.project, number=number)


@member_page()
def cases(request: HttpRequest, member: Member, format: str, number: int | None = None) -> HttpResponseBase:
    if format not in CASE_FORMATS:
        raise Http404
    wanted = Wanted("cases", format, edition=_edition(member, number), holdouts="holdouts" in request.GET)
    return respond(request, member, wanted)


@member_page()
def provenance(request: HttpRequest, member: Member, number: int | None = None) -> HttpResponseBase:
    wanted = Wanted(
        "provenance", "jsonl", edition=_edition(member, number), holdouts="holdouts" in request.GET
    )
    return respond(request, member, wanted)


@member_page()
def sample(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    return respond(request, member, Wanted("sample", "csv", audit=the_audit(member, id)))


@member_page()
def worksheet(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    return respond(request, member, Wanted("worksheet", "xlsx", audit=the_audit(member, id)))


@member_page()
def audit_report(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    wanted = Wanted("report", "html", audit=the_audit(member, id), text="text" in request.GET)
    return respond(request, member, wanted)


@member_page()
def decision_or_report(request: HttpRequest, member: Member, id: UUID, run: UUID) -> HttpResponseBase:
    """A gate's page and its report share an address. A retired gate has only the page."""
    gate, candidate = the_gate(member, id), the_run(member, run)
    if gate.is_retired or "report" not in request.GET:
        return gates.decision_page(request, member, gate, candidate)
    wanted = Wanted("report", "html", gate=gate, run=candidate, text="text" in request.GET)
    return respond(request, member, wanted)


@member_page()
def bundle(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    """With `verify`, the bundle is made and checked here, and not handed over."""
    wanted = Wanted("bundle", "zip", audit=the_audit(member, id), text="text" in request.GET)
    if "verify" not in request.GET:
        return respond(request, member, wanted)
    plan = actions.prepare(wanted, member)
    if warning := warning_before(request, member, plan.exposures):
        return warning
    found = verify(actions.read(wanted=wanted, plan=plan, by=member))
    return render(
        request, "audits/verify.html", {"form": VerifyForm(), "found": found, "audit": wanted.audit}
    )


@member_page()
def paper(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    wanted = Wanted("paper", "zip", audit=the_audit(member, id), text="text" in request.GET)
    return respond(request, member, wanted)


@member_page()
def archive(request: HttpRequest, member: Member) -> HttpResponseBase:
    return respond(request, member, Wanted("archive", "zip"))
