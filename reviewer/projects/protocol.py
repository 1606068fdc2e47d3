"""Actions that make a project, and set how it works."""

import re
from collections.abc import Mapping
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.rubrics.consensus import Protocol
from benchmark.scores.scoring import Scoring
from reviewer.celery import enqueue
from reviewer.folders import FIXTURES
from reviewer.projects import taxonomy
from reviewer.projects.db.prepared import Prepared
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.members import appoint_first_manager, operator
from reviewer.projects.models import Guidelines, Member, Project, Role, User
from reviewer.projects.permissions import lock_project, require

CREATED = EventType("project.created", gettext_lazy("Project created"))
CHANGED = EventType("project.changed", gettext_lazy("Project settings changed"))
GUIDELINES_PUBLISHED = EventType("guidelines.published", gettext_lazy("Guidelines published"))


def unsaved_project(*, slug: str, name: str, preset: str, is_example: bool = False) -> Project:
    if not re.fullmatch(r"[-\w]{1,60}", slug, re.ASCII):
        raise Refused(
            _("“%(slug)s” cannot name a project. Use up to 60 letters, digits and hyphens.") % {"slug": slug}
        )
    _require_free(slug)
    return Project(
        slug=slug, name=name, scoring=Scoring(preset), taxonomy=taxonomy.preset(preset), is_example=is_example
    )


def _require_free(slug: str) -> None:
    if Project.objects.filter(slug=slug).exists():
        raise Refused(_("There is already a project “%(slug)s”.") % {"slug": slug})


def create_project(*, slug: str, name: str, preset: str, by: User | None, is_example: bool = False) -> Member:
    """Return its first manager: the administrator `by`, or the operator when a command makes it."""
    project = unsaved_project(slug=slug, name=name, preset=preset, is_example=is_example)
    return store_project(project=project, preset=preset, by=by)


@action
def store_project(
    *, project: Project, preset: str, by: User | None, its_operator: Member | None = None
) -> Member:
    """For one that is unsaved, as `its_operator` may be too, so that a plan can refer to them first."""
    _require_free(project.slug)
    project.save(force_insert=True)
    if its_operator:
        its_operator.save(force_insert=True)
    CREATED.log(by or operator(project), project.id, project=project.id, preset=preset)
    member = appoint_first_manager(project=project, user=by, by=by) if by else operator(project)
    publish_guidelines(text=(FIXTURES / "presets" / "guidelines.md").read_text(encoding="utf-8"), by=member)
    return member


@action
def change_settings(*, by: Member, **settings: object) -> None:
    """Rounds under way keep their protocol, and audits their scoring rule."""
    project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    for name, value in settings.items():
        setattr(project, name, value)
    project.scoring, project.protocol = Scoring(project.scoring), Protocol(project.protocol)
    project.save(update_fields=list(settings))
    by.project = project
    stored = {name: value for name, value in settings.items() if name not in ("name", "support_contact")}
    CHANGED.log(by, project.id, settings=stored)
    enqueue("reconsider", project.id)


@Prepared
def _latest_guidelines(project: UUID) -> QuerySet[Guidelines]:
    return Guidelines.objects.filter(project=project).order_by("-number")[:1]


def current_guidelines(project: Project) -> Guidelines:
    return _latest_guidelines.get(project.id)


@action
def publish_guidelines(*, text: str, by: Member) -> Guidelines:
    project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    text = text.replace("\r\n", "\n").strip()
    last = Guidelines.objects.filter(project=project).order_by("number").last()
    if last and last.text == text:
        return last
    guidelines = Guidelines.objects.create(project=project, number=last.number + 1 if last else 1, text=text)
    GUIDELINES_PUBLISHED.log(by, guidelines.id, content=text, number=guidelines.number)
    return guidelines


@action
def set_budget(*, budget: Mapping[str, float | None], by: Member) -> None:
    lock_project(by.project_id)
    require(by, Role.MANAGER, Role.AUDITOR)
    Project.objects.filter(id=by.project_id).update(budget=dict(budget))
    CHANGED.log(by, by.project_id, settings={"budget": dict(budget)})
