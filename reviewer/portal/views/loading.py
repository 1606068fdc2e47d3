from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from reviewer.portal import loading
from reviewer.portal.forms import UploadForm
from reviewer.projects.models import Member, Role
from reviewer.projects.pages import go, member_page, posted, problems_shown_on
from reviewer.runs.visibility import sees_results


def announce(request: HttpRequest, member: Member, loaded: loading.Loaded) -> HttpResponseBase:
    messages.success(request, loaded.summary)
    for notice in loaded.notices:
        messages.warning(request, notice)
    if loaded.audit:
        return go(member, "audit", loaded.audit.id)
    return go(member, "run", loaded.run.id) if loaded.run and sees_results(member) else go(member, "home")


@member_page(Role.MANAGER, Role.AUDITOR)
def upload(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = UploadForm(
        posted(request), files=request.FILES or None, project=member.project, initial=request.GET.dict()
    )
    if form.is_valid():
        data = form.cleaned_data
        with problems_shown_on(form):
            run = data["run"] or ("" if data["audit"] else loading.run_name_from(str(request.FILES["file"])))
            loaded = loading.load(
                file=data["file"],
                run=run,
                judge=data["judge"],
                audit=data["audit"],
                defaults=form.labels(),
                by=member,
            )
            return announce(request, member, loaded)
        form.add_error(None, _("Nothing was imported."))
    return render(request, "portal/upload.html", {"form": form})
