"""What surrounds every page: the links that a person's roles give them."""

from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from reviewer.portal.operating import presence
from reviewer.projects.models import Member, Notice, Role, User
from reviewer.projects.pages import url
from reviewer.projects.permissions import READERS, RESULT_READERS
from reviewer.projects.prepared import Prepared
from reviewer.projects.zones import zone_of
from reviewer.studies.features import pages_for

CLINICIANS = (Role.EXPERT, Role.ADJUDICATOR)
SECTIONS = [
    ("history", _("My past work"), (*CLINICIANS, Role.CONTRIBUTOR)),
    ("progress", _("Progress"), (Role.MANAGER,)),
    ("cases", _("Cases"), READERS),
    ("people", _("People"), (Role.MANAGER,)),
    ("editions", _("Editions"), READERS),
    ("runs", _("Runs"), RESULT_READERS),
    ("audits", _("Audits"), RESULT_READERS),
    ("gates", _("Gates"), RESULT_READERS),
    ("guidelines", _("Guidelines"), (*CLINICIANS, Role.MANAGER)),
    ("events", _("Log"), READERS),
    ("export", _("Export"), READERS),
    ("settings", _("Settings"), (Role.MANAGER,)),
]


@Prepared
def _notices(user: UUID) -> QuerySet[Notice]:
    return Notice.objects.filter(user=user).order_by("created_at")


def frame(request: HttpRequest) -> dict[str, Any]:
    context: dict[str, Any] = {"is_demo": settings.DEMO, "zone": zone_of(request)}
    if isinstance(user := getattr(request, "user", None), User):
        context["notices"] = partial(_notices.all, user.id)  # read only if the template shows them
        context["missing_workers"] = presence.watch.missing
    member: Member | None = getattr(request, "member", None)
    if member:
        home = url(member, "home")
        links = [(url(member, name), label) for name, label, roles in SECTIONS if member.has(*roles)]
        if pages_for(member):
            links.append((url(member, "studies"), _("Studies")))
        sections = [(home, _("Home"), request.path == home)]
        sections += [(path, label, request.path.startswith(path)) for path, label in links]
        context |= {
            "member": member,
            "project": member.project,
            "slug": member.project.slug,
            "sections": sections,
        }
    return context
