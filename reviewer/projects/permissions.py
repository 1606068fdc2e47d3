"""Who may act, and the locks that an action takes first."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import QuerySet

from reviewer.projects.db.bulk import batches
from reviewer.projects.db.prepared import Prepared
from reviewer.projects.errors import NotPermitted
from reviewer.projects.events import note_locked
from reviewer.projects.models import Case, Member, Owned, Project, Role, User

READERS = (Role.MANAGER, Role.AUDITOR, Role.OBSERVER)
RESULT_READERS = (Role.AUDITOR, Role.OBSERVER)


@Prepared
def _standing(member: UUID) -> "QuerySet[Member, tuple[str, Any]]":
    return Member.objects.filter(id=member).values_list("status", "roles")


@Prepared
def _locked_case(case: UUID) -> QuerySet[Case]:
    return Case.objects.select_for_update(no_key=True).filter(id=case)


def require(by: Member, *roles: Role, on: Owned | None = None) -> None:
    """Check the actor as the database has them now. With no role named, any active member passes."""
    by.status, by.roles = _standing.get(by.id)
    if not by.has(*(roles or Role)) or (on is not None and on.project_id != by.project_id):
        raise NotPermitted


def require_admin(by: User) -> None:
    if not User.objects.filter(id=by.id, is_admin=True, is_active=True).exists():
        raise NotPermitted


def lock_project(project: UUID) -> Project:
    note_locked(project)
    return lock_queues(project)


def lock_queues(project: UUID) -> Project:
    """The project's lock, for an action that changes only who gets which work, and so outdates no plan."""
    # Without the key, so that rows which point to the project can still be inserted meanwhile.
    locked = Project.objects.select_for_update(no_key=True).filter(id=project).first()
    if locked is None:  # it has just been erased
        raise NotPermitted
    return locked


def lock_case(case: UUID) -> Case:
    return _locked_case.get(case)


def lock_cases(cases: Iterable[UUID]) -> dict[UUID, Case]:
    ids = sorted(set(cases))
    if len(ids) == 1 and isinstance(ids[0], UUID):
        return {case.id: case for case in _locked_case.all(ids[0])}
    rows = Case.objects.select_for_update(no_key=True).order_by("id")
    return {case.id: case for some in batches(ids) for case in rows.filter(id__in=some)}


def hold_cases(cases: Iterable[UUID]) -> None:
    """As `lock_cases`, for many that need not be read. On SQLite, the action has locked everything."""
    if connection.features.has_select_for_update:
        rows = Case.objects.select_for_update(no_key=True).order_by("id").values_list("position")
        for some in batches(sorted(set(cases))):
            list(rows.filter(id__in=some))


def name_for(viewer: Member, member: Member) -> str:
    """Managers and auditors see names; everyone else sees pseudonyms."""
    named = viewer.has(Role.MANAGER, Role.AUDITOR) or member.is_operator or member.id == viewer.id
    return member.name if named else member.pseudonym
