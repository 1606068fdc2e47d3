"""What leaves an audit as a file, and the check of a bundle that comes back."""

from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from benchmark.bundles.verification import verify
from benchmark.formats.containers import MAX_BYTES
from reviewer.audits.access import the_audit
from reviewer.audits.exports import bundle as bundle_export
from reviewer.audits.exports import report as report_export
from reviewer.audits.exports import sample as sample_export
from reviewer.audits.exports import worksheets
from reviewer.audits.forms import VerifyForm
from reviewer.audits.reports.findings import receipts
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import RESULT_READERS
from reviewer.projects.web.pages import download, member_page, posted, problems_shown_on
from reviewer.work.exposure_warnings import warning_before


@member_page(*RESULT_READERS)
def files(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit = the_audit(member, id)
    return render(request, "audits/files.html", {"audit": audit, "receipts": receipts(audit)})


@member_page(*RESULT_READERS)
def sample_csv(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit = the_audit(member, id)
    if warning := warning_before(request, member, sample_export.sights(audit)):
        return warning
    return download(sample_export.export_sample(audit=audit, by=member), f"audit-{audit.number}-sample.csv")


@member_page(*RESULT_READERS)
def report(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit = the_audit(member, id)
    made = report_export.Report(audit, member, with_text="text" in request.GET)
    if warning := warning_before(request, member, made.sights):
        return warning
    return download(made.exported(), f"audit-{audit.number}.html")


@member_page(*RESULT_READERS)
def bundle(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit, with_text = the_audit(member, id), "text" in request.GET
    if warning := warning_before(request, member, bundle_export.sights(audit, with_text)):
        return warning
    made = bundle_export.export_bundle(audit=audit, with_text=with_text, by=member)
    if "verify" in request.GET:
        return render(
            request, "audits/verify.html", {"form": VerifyForm(), "found": verify(made), "audit": audit}
        )
    return download(made, f"audit-{audit.number}-bundle.zip")


@member_page(Role.AUDITOR)
def outside_worksheet(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit = the_audit(member, id)
    if warning := warning_before(request, member, worksheets.outside_sights(audit)):
        return warning
    return download(worksheets.outside_worksheet(audit=audit, by=member), "worksheet.xlsx")


@member_page(*RESULT_READERS)
def verify_bundle(request: HttpRequest, member: Member) -> HttpResponseBase:
    form, found = VerifyForm(posted(request), request.FILES or None), None
    if form.is_valid():
        with problems_shown_on(form):
            receipt = form.cleaned_data["receipt"]
            found = verify(form.cleaned_data["file"].read(MAX_BYTES), [receipt] if receipt else [])
    return render(request, "audits/verify.html", {"form": form, "found": found})
