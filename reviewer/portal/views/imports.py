"""The import page."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from benchmark import formats
from benchmark.formats.tabular.tables import write_csv
from benchmark.formats.tabular.workbooks import workbook
from reviewer.portal.models import Upload
from reviewer.portal.uploads import actions as upload_actions
from reviewer.portal.uploads.forms import KINDS, ChoicesForm, FileForm
from reviewer.portal.uploads.job import UPLOAD, delete_file
from reviewer.projects import member_import
from reviewer.projects.models import Member, Role
from reviewer.projects.web.pages import download, go, member_page, posted, problems_shown_on
from reviewer.runs.models import MAX_NAME
from reviewer.runs.visibility import sees_results
from reviewer.work.models import Job
from reviewer.work.views.invitations import hand_over

SENDERS = (Role.MANAGER, Role.AUDITOR)


@member_page(*SENDERS)
def upload(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = FileForm(posted(request), request.FILES or None)
    if form.is_valid():
        given = {name: request.GET.get(name, "")[:MAX_NAME] for name in ("run", "judge", "audit")}
        choices = {name: text for name, text in given.items() if text and text.isprintable()}
        sent = upload_actions.receive(file=form.cleaned_data["file"], choices=choices, by=member)
        return go(member, "uploaded", sent.id)
    waiting = Upload.objects.filter(member=member).defer("found").order_by("-sent_at")
    return render(request, "portal/upload.html", {"form": form, "waiting": waiting, "kinds": KINDS})


@member_page(*SENDERS)
def table_template(request: HttpRequest, member: Member, kind: str, format: str) -> HttpResponseBase:
    if kind not in KINDS or format not in ("csv", "xlsx"):
        raise Http404
    sheet = formats.template(kind)
    return download(
        workbook(sheet) if format == "xlsx" else write_csv(sheet.columns, sheet.rows), f"{kind}.{format}"
    )


def _announce(request: HttpRequest, member: Member, sent: Upload) -> HttpResponseBase:
    found = sent.found
    delete_file(sent)
    sent.delete()
    messages.success(request, found["summary"])
    for notice in found["notices"]:
        if notice not in found["previewed"]:
            messages.warning(request, notice)
    if found.get("kind") == "logs":
        return go(member, "inbox")
    if "audit" in found:
        return go(member, "audit", found["audit"])
    return go(member, "run", found["run"]) if "run" in found and sees_results(member) else go(member, "home")


def _is_gone(member: Member, id: UUID) -> bool:
    """An upload is deleted once it is dealt with. Its job stays for a week, and shows that there was one."""
    had_job = Job.objects.filter(project=member.project, kind=UPLOAD.key, subject=id)
    return not Upload.objects.filter(id=id).exists() and had_job.exists()


@member_page(*SENDERS)
def uploaded(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    if _is_gone(member, id):  # as after pressing Back, or Load twice
        messages.info(request, _("That file is no longer waiting: it has been loaded or discarded."))
        return go(member, "upload")
    sent = get_object_or_404(Upload, member=member, id=id)
    sent.member = member
    if sent.state == Upload.State.LOADED:
        # It is announced only once, so not to the progress page's script, which then reloads the page.
        return HttpResponse(status=204) if "X-Poll" in request.headers else _announce(request, member, sent)
    if "discard" in request.POST:
        sent.delete()
        return go(member, "upload")
    if sent.is_busy:
        return render(
            request,
            "portal/upload_progress.html",
            {"upload": sent, "has_failed": upload_actions.has_failed(sent)},
        )
    form = ChoicesForm(posted(request), upload=sent)
    if form.is_valid():
        with problems_shown_on(form):
            choices, load = form.choices(), "load" in request.POST
            if sent.found.get("kind") != "members":
                upload_actions.choose(upload=sent, choices=choices, load=load)
            elif load and not form.has_changed():
                invited, known = upload_actions.invite(upload=sent, by=member)
                messages.success(request, member_import.summary(len(invited), known))
                return hand_over(request, member, invited)
            else:
                upload_actions.choose(upload=sent, choices=choices, load=False)
            return go(member, "uploaded", sent.id)
    return render(request, "portal/uploaded.html", {"upload": sent, "form": form, "found": sent.found})
