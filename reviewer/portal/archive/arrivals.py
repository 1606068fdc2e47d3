"""How an administrator can enter a project that came from an archive. Importing it gives them no place."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from reviewer.portal.archive import people
from reviewer.portal.archive.importer import IMPORTED
from reviewer.projects import members
from reviewer.projects.models import Event, Member, Project, User


@dataclass(frozen=True)
class Arrival:
    """`has_own_place` is for one that waits under their address. `managers` are those who can sign in."""

    project: Project
    is_member: bool
    has_own_place: bool
    managers: list[Member]


def for_administrator(admin: User) -> list[Arrival]:
    """A project with no manager at all is left out, since `unmanaged_projects` has the way into that."""
    was_imported = Exists(Event.objects.filter(project=OuterRef("id"), action=IMPORTED.key))
    joined = set(admin.memberships.filter(status=Member.Status.ACTIVE).values_list("project", flat=True))
    awaited = set(people.waiting().filter(email__iexact=admin.email).values_list("project", flat=True))
    arrivals = []
    for project in Project.objects.filter(was_imported).order_by("name"):
        if managers := members.managers(project):
            connected = [manager for manager in managers if manager.user_id]
            arrivals.append(Arrival(project, project.id in joined, project.id in awaited, connected))
    return arrivals
