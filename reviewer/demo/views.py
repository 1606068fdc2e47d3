"""The demo's landing page, and its one-click sign-in."""

from django.conf import settings
from django.contrib.auth import login
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from reviewer.demo.builder import PEOPLE, SLUG, email_of
from reviewer.environment import is_loopback
from reviewer.folders import DEMO_MARKER
from reviewer.projects.models import Case, Member, Stage
from reviewer.projects.web.pages import go
from reviewer.work.assignments import clinician_actions
from reviewer.work.kinds import KINDS
from reviewer.work.models import Assignment
from reviewer.work.pages import return_after
from reviewer.work.routing import router


def _require_demo(request: HttpRequest) -> None:
    """Started by `demo`, on the folder that it made, and asked from this machine and not through a proxy."""
    is_local = is_loopback(request.META.get("REMOTE_ADDR", "")) and "X-Forwarded-For" not in request.headers
    if not (settings.DEMO and (settings.DATA_FOLDER / DEMO_MARKER).is_file() and is_local):
        raise Http404


def _walked_case() -> Case:
    return get_object_or_404(Case, project__slug=SLUG, project__is_example=True, position=1)


def _next_step(case: Case) -> str:
    """Who must act next to take the first case from blank to final."""
    if case.stage == Stage.ADJUDICATING:
        return "adjudicator"
    waiting = set(
        case.assignments.filter(state=Assignment.State.HELD).values_list("member__email", flat=True)
    )
    return next((who for who in PEOPLE if email_of(who) in waiting), "manager")


def tour(request: HttpRequest) -> HttpResponseBase:
    _require_demo(request)
    case = _walked_case()
    who = _next_step(case)
    return render(request, "demo/tour.html", {"case": case, "who": who, "name": PEOPLE[who][0]})


@require_POST
def enter(request: HttpRequest) -> HttpResponseBase:
    """Sign in as `who`, or with `walk` as whoever the first case is waiting for."""
    _require_demo(request)
    case = _walked_case()
    who = _next_step(case) if "walk" in request.POST else request.POST.get("who", "")
    if who not in PEOPLE:
        raise Http404
    member = get_object_or_404(Member, project=case.project, email=email_of(who), status=Member.Status.ACTIVE)
    login(request, member.user)
    if "walk" not in request.POST:
        return go(member, "home")
    router.route(case.project)
    if assignment := clinician_actions.queue(member).filter(case=case).first():
        return_after(request, assignment, reverse("tour"))
        return redirect(KINDS[assignment.kind].url(assignment))
    return go(member, "case", case.id) if member.is_manager else go(member, "home")
