"""The page that links to an audit's files, and the check of a bundle that comes back."""

from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from benchmark.bundles.verification import verify
from benchmark.formats.containers import MAX_BYTES
from reviewer.audits.access import the_audit
from reviewer.audits.forms import VerifyForm
from reviewer.audits.reports.findings import receipts
from reviewer.projects.models import Member
from reviewer.projects.permissions import RESULT_READERS
from reviewer.projects.web.pages import member_page, posted, problems_shown_on


@member_page(*RESULT_READERS)
def files(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit = the_audit(member, id)
    return render(request, "audits/files.html", {"audit": audit, "receipts": receipts(audit)})


@member_page(*RESULT_READERS)
def verify_bundle(request: HttpRequest, member: Member) -> HttpResponseBase:
    form, found = VerifyForm(posted(request), request.FILES or None), None
    if form.is_valid():
        with problems_shown_on(form):
            receipt = form.cleaned_data["receipt"]
            found = verify(form.cleaned_data["file"].read(MAX_BYTES), [receipt] if receipt else [])
    return render(request, "audits/verify.html", {"form": form, "found": found})
