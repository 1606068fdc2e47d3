"""What surrounds every page: the links that a person's roles give them."""

from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from reviewer.portal.ops import presence
from reviewer.projects.db.prepared import Prepared
from reviewer.projects.models import WORKERS, Member, Notice, Role, User
from reviewer.projects.permissions import READERS, RESULT_READERS
from reviewer.projects.web.pages import url
from reviewer.projects.web.timezones import zone_of
from reviewer.studies.features import pages_for

SECTIONS = [
    ("history", _("My past work"), WORKERS),
    ("progress", _("Progress"), (Role.MANAGER,)),
    ("cases", _("Cases"), READERS),
    ("people", _("People"), (Role.MANAGER,)),
    ("editions", _("Editions"), READERS),
    ("runs", _("Runs"), RESULT_READERS),
    ("audits", _("Audits"), RESULT_READERS),
    ("releases", _("Releases"), RESULT_READERS),
]
# Under "More", unless it would hold only one.
RARER = [
    ("inbox", _("Inbox"), (Role.MANAGER,)),
    ("shared_criteria", _("Shared criteria"), READERS),
    ("gates", _("Gates"), RESULT_READERS),
    ("guidelines", _("Guidelines"), (Role.EXPERT, Role.ADJUDICATOR, Role.MANAGER)),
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
        context |= {"member": member, "project": member.project, "slug": member.project.slug}
        context |= _links(member, request.path)
    return context


def _links(member: Member, here: str) -> dict[str, Any]:
    def link(name: str, label: object) -> tuple[str, object, bool]:
        path = url(member, name)
        return path, label, here == path if name == "home" else here.startswith(path)

    main, more = (
        [link(name, label) for name, label, roles in group if member.has(*roles)]
        for group in (SECTIONS, RARER)
    )
    if len(more) == 1:
        main.append(more.pop())
    if pages_for(member):
        main.append(link("studies", _("Studies")))
    return {
        "sections": [link("home", _("Home")), *main],
        "more_sections": more,
        "is_under_more": any(is_here for _, _, is_here in more),
    }
