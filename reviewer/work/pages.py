"""What every work screen shares."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Exists, QuerySet, Subquery
from django.http import Http404, HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.translation import get_language

from reviewer.projects.db.prepared import Prepared
from reviewer.projects.errors import Refused
from reviewer.projects.models import CaseVersion, Guidelines, Member, Notice
from reviewer.projects.web.markdown import markdown
from reviewer.projects.web.pages import Found, View, find_member, go, member_page, url
from reviewer.work.assignments import clinician_actions
from reviewer.work.content import FormContent
from reviewer.work.forms import ConcernForm, DeclineForm
from reviewer.work.kinds import KINDS, Json, Kind
from reviewer.work.models import Assignment
from reviewer.work.people import breaks, content_notices

# A conversation that would not fit in a strip above the answer gets a column of its own.
STRIP_HOLDS = 600  # characters
MESSAGE_FRAME = 150  # the room that a message's frame takes, in characters


@Prepared
def _own(id: UUID, member: UUID) -> QuerySet[Assignment]:
    return Assignment.objects.filter(id=id, member=member).select_related("slot", "case")


@Prepared
def _own_with_member(slug: str, user: UUID, id: UUID) -> QuerySet[Assignment]:
    found = Assignment.objects.filter(id=id, member__user=user, member__project__slug=slug)
    return found.select_related("slot", "case", "member__project", "member__user")


def _find_work(slug: str, user: UUID, /, id: UUID) -> Found:
    if assignment := _own_with_member.first(slug, user, id):
        return assignment.member, {"assignment": assignment}
    return find_member(slug, user, assignment=None)


def assignment_page(*kinds: Kind) -> Callable[[View], View]:
    """As `member_page` and then `own_assignment`, in one query. The view is given the assignment."""

    def decorate(view: View) -> View:
        @member_page(find=_find_work)
        @functools.wraps(view)
        def page(request: HttpRequest, member: Member, assignment: Assignment | None) -> HttpResponseBase:
            return view(request, _checked(member, assignment, kinds))

        return page

    return decorate


def own_assignment(member: Member, id: UUID, *kinds: Kind) -> Assignment:
    return _checked(member, _own.first(id, member.id), kinds)


def _checked(member: Member, assignment: Assignment | None, kinds: Sequence[Kind]) -> Assignment:
    if assignment is None or (kinds and assignment.kind not in [kind.key for kind in kinds]):
        raise Http404
    assignment.member = member
    if not KINDS[assignment.kind].may_show(assignment):
        clinician_actions.take_back(assignment)
        assignment.refresh_from_db(fields=["state", "ending", "ended_at"])
        if assignment.state != Assignment.State.ENDED:
            raise Http404
    return assignment


def work_page(*kinds: Kind, base: type[Kind] = Kind) -> Callable[[View], View]:
    """Call the view with the asker's own assignment, once it is open and past its content notice.

    A POST always reaches the view, so that its action can tell a repeat from late work.
    """

    def decorate(view: View) -> View:
        @assignment_page(*kinds)
        @functools.wraps(view)
        def page(request: HttpRequest, assignment: Assignment) -> HttpResponseBase:
            member = assignment.member
            if not isinstance(KINDS[assignment.kind], base):
                raise Http404
            if request.method != "POST":
                if (
                    not assignment.is_held
                    or assignment.is_suspended
                    or not clinician_actions.keep_if_suited(assignment)
                ):
                    return go(member, "assignment", assignment.id)
                if assignment.opened_at is None:
                    if notice := content_notices.due_before(assignment):
                        return render(
                            request, "work/notice.html", {"assignment": assignment, "notice": notice}
                        )
                    clinician_actions.open_work(assignment=assignment, by=member)
            try:
                return view(request, assignment)
            except Refused as refusal:
                assignment.refresh_from_db(fields=["state"])
                if assignment.state != Assignment.State.ENDED:  # the page of ended work says why itself
                    for problem in refusal.problems:
                        messages.error(request, problem)
                return (
                    redirect(request.path) if assignment.is_held else go(member, "assignment", assignment.id)
                )

        return page

    return decorate


@functools.cache
def _blank_forms(language: str) -> dict[str, str]:
    """They are the same on every screen, and took a third of its time to render."""
    return {
        "decline_form": DeclineForm(auto_id="decline-%s").render(),
        "concern_form": ConcernForm(auto_id="concern-%s").render(),
    }


_guidelines_html = functools.lru_cache(maxsize=16)(markdown)


@Prepared
def _surroundings(project: UUID, member: UUID, kind: str) -> QuerySet[Any]:
    """The current guidelines, with the rest of what is shown around the work."""
    held = Assignment.objects.filter(member=member, kind=kind, state=Assignment.State.HELD)
    return (
        Guidelines.objects.filter(project=project)
        .annotate(
            left=Subquery(held.values("member").annotate(count=Count("*")).values("count")),
            has_notices=Exists(Notice.objects.filter(user__memberships=member)),
        )
        .order_by("-number")[:1]
    )


def screen(assignment: Assignment, version: CaseVersion, content: Json, **more: Any) -> dict[str, Any]:
    """The context of `work/screen.html`."""
    member = assignment.member
    guidelines = _surroundings.get(member.project_id, member.id, assignment.kind)
    return {
        "assignment": assignment,
        "kind": KINDS[assignment.kind],
        "conversation": version.messages,
        "answer": None,
        "is_answered": more.get("answer") is not None,
        "is_long_conversation": sum(len(m["content"]) + MESSAGE_FRAME for m in version.messages)
        > STRIP_HOLDS,
        "guidelines": guidelines,
        "guidelines_html": _guidelines_html(guidelines.text),
        "left": guidelines.left or 0,
        **({} if guidelines.has_notices else {"notices": ()}),  # or the page's frame would ask for them
        **_blank_forms(get_language()),
        "saved": {
            "id": assignment.id,
            "url": url(member, "autosave", assignment.id),
            "revision": assignment.revision,
            "content": content,
        },
        **more,
    }


@contextmanager
def posted_form(request: HttpRequest, assignment: Assignment) -> Iterator[dict[str, str]]:
    """A submitted form's fields. If they are refused they are saved, so that nothing typed is lost."""
    fields = {
        name: value for name, value in request.POST.dict().items() if name != "csrfmiddlewaretoken" and value
    }
    content = FormContent.read({"fields": fields})
    try:
        yield content.fields
    except Refused:
        clinician_actions.autosave(
            assignment=assignment,
            content=content.stored(),
            revision=assignment.revision,
            tab="",
            by=assignment.member,
        )
        raise


def on_to_next(member: Member) -> HttpResponseBase:
    assignment = clinician_actions.next_for(member)
    return HttpResponseRedirect(KINDS[assignment.kind].url(assignment)) if assignment else go(member, "home")


def after_submitting(request: HttpRequest, assignment: Assignment, thanks: str) -> HttpResponseBase:
    """The message carries the assignment's id, which tells the browser to drop its copy of the text."""
    messages.success(request, thanks, extra_tags=str(assignment.id))
    then = request.session.pop(f"after:{assignment.id}", None)
    if then:
        return redirect(then)
    return (
        go(assignment.member, "take_a_break")
        if breaks.is_due(assignment.member)
        else on_to_next(assignment.member)
    )


def return_after(request: HttpRequest, assignment: Assignment, address: str) -> None:
    """Once this work is submitted, go to `address` and not to the next piece."""
    request.session[f"after:{assignment.id}"] = address
