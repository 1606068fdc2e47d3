"""Pages outside any project."""

from itertools import count

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify

from benchmark.scoring import Scoring
from reviewer.portal import loading
from reviewer.portal.forms import ProjectForm
from reviewer.portal.views.loading import announce
from reviewer.projects import members, protocol
from reviewer.projects.events import action
from reviewer.projects.models import Member, Project, Role, User
from reviewer.projects.pages import go, posted, problems_shown_on, signed_in_user
from reviewer.projects.views.site import admin_page, unmanaged_projects


def health(request: HttpRequest) -> HttpResponseBase:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "no database"}, status=503)
    return JsonResponse({"status": "ok"})


def start(request: HttpRequest) -> HttpResponseBase:
    if settings.DEMO:
        return redirect("tour")
    if not isinstance(request.user, User):
        return redirect(settings.LOGIN_URL)
    mine = _memberships(request.user)
    return go(mine[0], "home") if len(mine) == 1 else redirect("projects")


def _memberships(user: User) -> list[Member]:
    return list(
        user.memberships.filter(status=Member.Status.ACTIVE)
        .select_related("project")
        .order_by("project__name")
    )


@login_required
def projects(request: HttpRequest) -> HttpResponseBase:
    user = signed_in_user(request)
    context = {"memberships": _memberships(user), "unmanaged": unmanaged_projects() if user.is_admin else []}
    return render(request, "portal/projects.html", context)


def _free_slug(name: str) -> str:
    stem = slugify(name)[:50] or "project"
    slugs = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
    return next(slug for slug in slugs if not Project.objects.filter(slug=slug).exists())


@admin_page
def new_project(request: HttpRequest, admin: User) -> HttpResponseBase:
    form = ProjectForm(posted(request), request.FILES or None)

    @action
    def create() -> HttpResponseBase:
        data, file = form.cleaned_data, form.cleaned_data["file"]
        preset = file.preset if file else Scoring.MENTALHEALTHBENCH
        member = protocol.create_project(
            slug=_free_slug(data["name"]), name=data["name"], preset=preset, by=admin
        )
        if data["is_clinician"]:
            roles = [*member.roles, Role.EXPERT, Role.ADJUDICATOR]
            members.change_member(member=member, roles=roles, profile=data, by=member)
        if file is None:
            return go(member, "home")
        return announce(
            request,
            member,
            loading.load(file=file, run=loading.run_name_from(str(request.FILES["file"])), by=member),
        )

    if form.is_valid():
        with problems_shown_on(form):
            return create()
    return render(request, "portal/new_project.html", {"form": form, "unmanaged": unmanaged_projects()})
