from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import Member, Role
from reviewer.projects.web.pages import download, go, member_page, posted, problems_shown_on
from reviewer.rubrics.kinds import DRAFT, REVIEW
from reviewer.rubrics.rounds.workbook import own_workbook, return_workbook
from reviewer.work.assignments import clinician_actions


class WorkbookForm(forms.Form):
    file = forms.FileField(label=_("Your workbook, filled in"))
    submit = forms.BooleanField(
        label=_("Submit every case that I have written for. A submitted draft cannot be changed."),
        help_text=_("Otherwise they wait here, for you to check and submit one by one."),
        required=False,
    )
    replace = forms.BooleanField(label=_("Replace what I typed here after the download"), required=False)


@member_page(Role.EXPERT)
def workbook(request: HttpRequest, member: Member) -> HttpResponseBase:
    if "download" in request.POST:
        return download(own_workbook(by=member), "rubrics.xlsx")
    form = WorkbookForm(posted(request), request.FILES or None)
    if form.is_valid():
        with problems_shown_on(form):
            data = form.cleaned_data
            returned = return_workbook(
                data=data["file"].read(), submit=data["submit"], replace=data["replace"], by=member
            )
            messages.success(request, " ".join(returned.sentences))
            return go(member, "home")
        form.add_error(None, _("Nothing was loaded."))
    held = clinician_actions.queue(member).filter(kind__in=[DRAFT.key, REVIEW.key])
    return render(request, "rubrics/workbook.html", {"form": form, "held": held.count()})
