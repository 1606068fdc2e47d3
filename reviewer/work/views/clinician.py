"""A clinician's pages and requests that are the same for every kind of work."""

import json
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from pydantic import JsonValue

from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, Member
from reviewer.projects.web.pages import go, member_page, page_of
from reviewer.work.assignments import clinician_actions, leases
from reviewer.work.content import Content, Key
from reviewer.work.forms import ConcernForm, DeclineForm
from reviewer.work.kinds import KINDS
from reviewer.work.models import Assignment, Ending
from reviewer.work.pages import assignment_page, on_to_next, own_assignment


@member_page()
def next_work(request: HttpRequest, member: Member) -> HttpResponseBase:
    return on_to_next(member)


@member_page()
def history(request: HttpRequest, member: Member) -> HttpResponseBase:
    past = Assignment.objects.filter(member=member, ended_at__isnull=False)
    # Work that was passed on before they ever saw it is no part of their history.
    past = past.exclude(opened_at=None, is_declined=False).select_related("case").defer("content")
    if member.is_contributor:
        past = past.filter(case__in=Case.objects.filter(Case.FOR_LAY_USERS, project=member.project))
    page = page_of(request, past.order_by("-ended_at"))
    return render(request, "work/history.html", {"page": page, "rows": [(a, KINDS[a.kind]) for a in page]})


@member_page()
def assignment(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    """Wherever this work now stands: its screen, its record, or why it ended and the text that was typed."""
    own = own_assignment(member, id)
    kind = KINDS[own.kind]
    if own.state == Assignment.State.SUBMITTED:
        return redirect(kind.record_url(own))
    if own.is_held and not own.is_suspended:
        return redirect(kind.url(own))
    why = _("This case is waiting for a colleague.") if own.is_held else leases.why_ended(own)
    typed = (
        [text for text in kind.typed_text(own) if text.strip()] if own.content and kind.may_show(own) else []
    )
    return render(request, "work/ended.html", {"assignment": own, "kind": kind, "why": why, "typed": typed})


@assignment_page()
@require_POST
def open_work(request: HttpRequest, own: Assignment) -> HttpResponseBase:
    if own.is_held and not own.is_suspended:
        clinician_actions.open_work(assignment=own, by=own.member)
    return HttpResponseRedirect(KINDS[own.kind].url(own))


class Save(Content):
    content: JsonValue
    revision: int
    tab: Key


@assignment_page()
def autosave(request: HttpRequest, own: Assignment) -> HttpResponseBase:
    """A GET gives a fresh CSRF token, for a page that has outlived its own."""
    if request.method != "POST":
        return JsonResponse({"csrf": get_token(request)})
    try:
        save = Save.read(json.loads(request.body))
        own = clinician_actions.autosave(
            assignment=own, content=save.content, revision=save.revision, tab=save.tab, by=own.member
        )
        leases.require_held(own)
    except leases.Stale as stale:
        own.refresh_from_db()
        theirs = {"content": own.content} if own.is_held else {}
        return JsonResponse({"message": str(stale), "revision": own.revision, **theirs}, status=409)
    except Refused as refusal:
        kept = own.state == Assignment.State.ENDED
        return JsonResponse({"message": str(refusal), "kept": kept}, status=400 if own.is_held else 410)
    except (ValueError, RecursionError):
        return JsonResponse({"message": _("The request was not valid JSON.")}, status=400)
    return JsonResponse({"revision": own.revision, "feedback": KINDS[own.kind].feedback(own)})


@member_page()
@require_POST
def park(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    own = own_assignment(member, id)
    if "resume" in request.POST:
        clinician_actions.park(assignment=own, parked=False, by=member)
        return redirect(KINDS[own.kind].url(own))
    clinician_actions.park(assignment=own, parked=True, by=member)
    messages.success(request, _("Parked. It is waiting on your home page."))
    return on_to_next(member)


@member_page()
@require_POST
def decline(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    own = own_assignment(member, id)
    if "undo" in request.POST:
        clinician_actions.undo_decline(assignment=own, by=member)
        messages.success(request, _("This case can come to you again, if it still needs someone."))
        return go(member, "home")
    form = DeclineForm(request.POST)
    if not form.is_valid():
        raise Refused(_("Choose a reason."))
    clinician_actions.decline(
        assignment=own, reason=Ending(form.cleaned_data["reason"]), note=form.cleaned_data["note"], by=member
    )
    messages.success(request, _("That case will not come to you again."))
    return go(member, "home")


@member_page()
@require_POST
def raise_concern(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    own = own_assignment(member, id)
    form = ConcernForm(request.POST)
    if not form.is_valid():
        raise Refused(_("Say what is wrong, in at most 2,000 characters."))
    clinician_actions.raise_concern(assignment=own, **form.cleaned_data, by=member)
    messages.success(request, _("Thank you. The manager will see this, and you can carry on."))
    return go(member, "assignment", own.id)
