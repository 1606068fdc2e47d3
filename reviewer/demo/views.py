"""The demo's landing page, and its one-click sign-in."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from reviewer.demo import builder, steps, walk, walk_builder
from reviewer.demo.steps import STEPS, Step
from reviewer.demo.walk import Walk
from reviewer.environment import is_loopback
from reviewer.folders import DEMO_MARKER
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.models import Member
from reviewer.projects.web.pages import go
from reviewer.work.kinds import KINDS
from reviewer.work.pages import return_after

READ = "demo_read"  # in the session: by a walk's project, the keys of the steps whose pages were read


def _require_demo(request: HttpRequest) -> None:
    """Started by `demo`, on the folder that it made, and asked from this machine and not through a proxy."""
    is_local = is_loopback(request.META.get("REMOTE_ADDR", "")) and "X-Forwarded-For" not in request.headers
    if not (settings.DEMO and (settings.DATA_FOLDER / DEMO_MARKER).is_file() and is_local):
        raise Http404


def walk_under_way(request: HttpRequest) -> Walk:
    if (project := walk.projects().last()) is None:
        raise Http404
    return Walk(project, request.session.get(READ, {}).get(project.slug, []))


def tour(request: HttpRequest) -> HttpResponseBase:
    _require_demo(request)
    current = walk_under_way(request)
    listed = [
        {"step": step, "is_done": current.is_done(step), "can_open": _can_open(current, step)}
        for step in STEPS
    ]
    context: dict[str, object] = {"listed": listed, "step": current.next_step}
    if step := current.next_step:
        name = current.name_for(step)
        context |= {
            "name": name,
            "why": step.why % {"name": name},
            "was_declined": current.was_declined(step),
            "is_new": not any(row["is_done"] for row in listed),
        }
    return render(request, "demo/tour.html", context)


def _can_open(current: Walk, step: Step) -> bool:
    return step.kind is None or bool(current.waiting(step) or current.last_submitted(step))


@require_POST
def enter(request: HttpRequest) -> HttpResponseBase:
    """What is posted says where to.

    `walk` is the walk's next step, `step` a named one, and `role` someone's home page in its project.
    `restart` begins a new walk. `who` is someone's home page in the larger example.
    """
    _require_demo(request)
    if "who" in request.POST:
        return _enter_larger_example(request, request.POST["who"])
    if "restart" in request.POST:
        walk_builder.build()
        messages.success(request, _("The walk starts again, in a new project."))
        return redirect("tour")
    current = walk_under_way(request)
    try:
        if (role := request.POST.get("role")) in walk.PEOPLE:
            return go(_sign_in(request, current.person(role)), "home")
        if "walk" in request.POST:
            return _open(request, current, current.next_step) if current.next_step else redirect("tour")
        for step in STEPS:
            if step.key == request.POST.get("step"):
                return _open(request, current, step)
    except (Refused, NotPermitted) as refusal:
        advice = _("This step cannot be taken as the project now stands. Take another, or start again.")
        messages.error(request, f"{advice} {refusal}".strip())
        return redirect("tour")
    raise Http404


def _sign_in(request: HttpRequest, member: Member) -> Member:
    read = request.session.get(READ, {})
    login(request, member.user)
    request.session[READ] = read  # signing in as someone else empties the session
    return member


def _enter_larger_example(request: HttpRequest, who: str) -> HttpResponseBase:
    if who not in builder.PEOPLE:
        raise Http404
    active = Member.objects.filter(status=Member.Status.ACTIVE, project__is_example=True)
    member = get_object_or_404(active, project__slug=builder.SLUG, email=builder.email_of(who))
    return go(_sign_in(request, member), "home")


def _open(request: HttpRequest, current: Walk, step: Step) -> HttpResponseBase:
    if step.kind is None:
        return _read(request, current, step)
    if slots := current.waiting(step):
        # Answers are graded one after the other. Between other pieces of work, the visitor changes roles.
        taken = [current.take_up(slot, step) for slot in (slots if step == steps.GRADE else slots[:1])]
        own = [assignment for assignment in taken if assignment.member_id == taken[0].member_id]
        _sign_in(request, own[0].member)
        addresses = [KINDS[assignment.kind].url(assignment) for assignment in own]
        for assignment, then in zip(own, [*addresses[1:], reverse("tour")], strict=True):
            return_after(request, assignment, then)
        return redirect(addresses[0])
    if submitted := current.last_submitted(step):
        _sign_in(request, submitted.member)
        return redirect(KINDS[submitted.kind].record_url(submitted))
    return redirect("tour")


def _read(request: HttpRequest, current: Walk, step: Step) -> HttpResponseBase:
    reader = _sign_in(request, current.person(step.who))
    # A page that is read too early does not show the visitor's work yet, so the walk comes back to it.
    if step.after is None or current.is_done(step.after):
        request.session[READ] = {current.project.slug: sorted({*current.read, step.key})}
    return redirect(current.page_of(step, reader))
