"""Pages that ask before a judge or a run is removed, or say why it cannot be."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from reviewer.projects.models import Member, Role
from reviewer.projects.web.pages import as_id, go, member_page, url
from reviewer.runs import removal
from reviewer.runs.access import any_run, require_results
from reviewer.runs.models import Judge


@member_page(Role.AUDITOR)
def remove_run(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    run = any_run(member, id)
    reasons = removal.reasons_to_keep_run(run)
    if request.method == "POST" and not reasons:
        removal.remove_run(run=run, by=member)
        messages.success(request, removal.run_removed(run))
        return go(member, run.kind.list_route)
    context = {
        "title": _("Remove the run “%(name)s”") % {"name": run.name},
        "about": _("It has no answers. Its settings and failed calls go, and its name can be used again."),
        "reasons": reasons,
        "back": url(member, "run", run.id),
    }
    return render(request, "runs/remove.html", context)


@member_page(Role.AUDITOR)
def remove_judge(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    """From the run that the address names, or else from the whole project."""
    require_results(member)
    run = any_run(member, as_id(request.GET["run"])) if "run" in request.GET else None
    judge = get_object_or_404(
        run.judges.all() if run else Judge.objects.filter(project=member.project), id=id
    )
    reasons = removal.reasons_to_keep_judge(judge, run)
    back = url(member, "run", run.id) if run else url(member, "judges")
    if request.method == "POST" and not reasons:
        is_gone = removal.remove_judge(judge=judge, run=run, by=member)
        messages.success(request, removal.judge_removed(judge, is_gone))
        return redirect(back)
    if run:
        title = _("Remove the judge “%(judge)s” from “%(run)s”") % {"judge": judge.name, "run": run.name}
        about = _("It has given no verdict on this run. If nothing else uses it, its name can be used again.")
    else:
        title = _("Remove the judge “%(name)s”") % {"name": judge.name}
        about = _("It has given no verdict. It leaves every run, and its name can be used again.")
    context = {"title": title, "about": about, "reasons": reasons, "back": back}
    return render(request, "runs/remove.html", context)
