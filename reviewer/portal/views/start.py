"""Pages outside any project."""

from itertools import count
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.utils.translation import gettext as _

from benchmark import formats
from benchmark.formats.advice import Advice, advice_in
from benchmark.scores.scoring import Scoring
from reviewer.portal.archive import arrivals
from reviewer.portal.forms import ProjectForm
from reviewer.portal.uploads import actions as upload_actions
from reviewer.portal.uploads import loader
from reviewer.projects import members, protocol
from reviewer.projects.errors import Refused
from reviewer.projects.events import action
from reviewer.projects.models import Member, Project, Role, User
from reviewer.projects.views.site import admin_page, unmanaged_projects
from reviewer.projects.web.pages import go, posted, problems_shown_on, signed_in_user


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
    memberships = _memberships(user)
    context = {
        "memberships": memberships,
        "unmanaged": unmanaged_projects() if user.is_admin else [],
        "arrivals": arrivals.for_administrator(user) if user.is_admin and not memberships else [],
    }
    return render(request, "portal/projects.html", context)


def _free_slug(name: str) -> str:
    stem = slugify(name)[:50] or "project"
    slugs = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
    return next(slug for slug in slugs if not Project.objects.filter(slug=slug).exists())


def _preset_for(file: Any, name: str) -> str:
    """Refuses a file that must be corrected. One that only needs explaining goes on to the import page."""
    if file is None:
        return Scoring.MENTALHEALTHBENCH
    try:
        read = formats.read(file, formats.Reading(kind="logs" if formats.holds_logs(file) else ""))
        # What a project would refuse of a table may yet be cured by leaving a column unread.
        if isinstance(read, formats.CasesFile | formats.ResultsFile) and formats.survey(file) is None:
            project = protocol.unsaved_project(slug=_free_slug(name), name=name, preset=read.preset)
            loader.check(file=read, run=loader.run_name_from(file.name), by=members.reading_operator(project))
        return read.preset
    except (formats.FormatError, Refused) as error:
        if isinstance(error, formats.FormatError) and _can_be_explained(file, error):
            return Scoring.MENTALHEALTHBENCH
        outcome = _("No project was made. Choose a corrected file, or make the project without one.")
        raise Refused(*error.problems, outcome) from None


def _can_be_explained(file: Any, error: formats.FormatError) -> bool:
    """A page of prose has no known header either, but then it has no columns to say anything of."""
    advice = advice_in(error.problems)
    if Advice.HEADER_ROW not in advice:
        return bool(advice)
    survey = formats.survey(file)
    return survey is not None and len(survey.headers) > 1 and bool(survey.rows)


@admin_page
def new_project(request: HttpRequest, admin: User) -> HttpResponseBase:
    form = ProjectForm(posted(request), request.FILES or None)

    @action
    def create(data: dict[str, Any], preset: str) -> Member:
        member = protocol.create_project(
            slug=_free_slug(data["name"]), name=data["name"], preset=preset, by=admin
        )
        if data["is_clinician"]:
            roles = [*member.roles, Role.EXPERT, Role.ADJUDICATOR]
            members.change_member(member=member, roles=roles, profile=data, by=member)
        return member

    if form.is_valid():
        with problems_shown_on(form):
            file = form.cleaned_data["file"]
            member = create(form.cleaned_data, _preset_for(file, form.cleaned_data["name"]))
            if file is None:
                return go(member, "home")
            return go(member, "uploaded", upload_actions.receive(file=file, choices={}, by=member).id)
    return render(request, "portal/new_project.html", {"form": form, "unmanaged": unmanaged_projects()})
