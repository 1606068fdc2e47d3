"""Deleting the rows of a project that is marked for erasure, and so hidden, a few at a time."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db import connection, transaction
from django.db.models import Exists, Model, Q, QuerySet
from django.utils import timezone

from reviewer.portal.erasure.tables import path_to
from reviewer.portal.models import UploadPart
from reviewer.portal.uploads.job import PARTS_A_TURN
from reviewer.projects.db import table_order
from reviewer.projects.db.bulk import batches
from reviewer.projects.db.journal import clear_journal
from reviewer.projects.long_actions import give_way, in_turns
from reviewer.projects.models import ChainHead, Event, Link, Member, Project
from reviewer.work.jobs import JobKind
from reviewer.work.models import Job

LAST = (Job, Project)  # so that the job is there to finish it, whenever the process dies


def hidden_slug(project: UUID) -> str:
    """Which leaves its own free. No real one has a space."""
    return f"hidden {project}"


def hide(project: UUID) -> None:
    """Inside an action. No page, link, token or job then reaches it."""
    Project.objects.filter(id=project).update(marked_for_erasure=True, slug=hidden_slug(project))
    Member.objects.filter(project=project).update(status=Member.Status.LEFT, user=None, email="")
    Link.objects.filter(member__project=project).delete()
    Job.objects.filter(project=project).delete()


def delete_rows(project: UUID) -> None:
    for job in Job.objects.filter(project=project, kind=ERASE.key):
        carry_out(job)


def carry_out(job: Job) -> None:
    """Safe to repeat. Children go before their parents, so the database is sound after every step.

    Nothing is deleted once the job is gone: someone else has finished it, and the project's archive may have
    brought the same ids back.
    """
    project = job.project_id
    still_due = Job.objects.filter(id=job.id, project__marked_for_erasure=True)
    if not still_due.exists():
        return
    owned = [model for model in apps.get_models(include_auto_created=True) if _lookup(model)]
    # The order makes SQLite's own check needless, and that reads every verdict for each criterion deleted.
    with nullcontext() if connection.in_atomic_block else connection.constraint_checks_disabled():
        for group in reversed(table_order.in_groups(model for model in owned if model not in LAST)):
            _empty(group, job)
    with transaction.atomic():
        if not still_due.select_for_update(of=["self"]).exists():
            return
        ChainHead.objects.filter(id=project).delete()
        for model in LAST:
            _delete(_rows(model, project))
        clear_journal()


def finish_abandoned() -> None:
    """What a process that died has left hidden. The sweep does this too, but needs a server."""
    unheld = Job.objects.filter(Q(leased_until=None) | Q(leased_until__lt=timezone.now()), kind=ERASE.key)
    for project in list(unheld.values_list("project", flat=True)):
        if unheld.filter(project=project).update(holder=None):  # so that no loader can show it now
            delete_rows(project)


def _lookup(model: type[Model]) -> str | None:
    """From its rows to their project. These two may belong to the site instead."""
    return {Event: "project", Link: "member__project"}.get(model) or path_to(Project, model)


def _rows(model: type[Model], project: UUID) -> QuerySet[Any]:
    return model._base_manager.filter(**{str(_lookup(model)): project})


def _empty(group: tuple[type[Model], ...], job: Job) -> None:
    project = job.project_id
    if table_order.points_to_itself(group):
        with transaction.atomic():
            deleted = sum(_delete(_while_due(job, _rows(model, project))) for model in reversed(group))
    else:
        ids = list(_rows(group[0], project).values_list("pk", flat=True))
        for some in batches(ids, PARTS_A_TURN) if group[0] is UploadPart else [ids]:  # megabytes each
            in_turns(some, partial(_delete_these, job, group[0]))
        deleted = len(ids)
    if deleted > 1000:
        give_way()


def _delete_these(job: Job, model: type[Model], ids: Sequence[object]) -> None:
    _delete(_while_due(job, model._base_manager.filter(pk__in=ids)))


def _while_due(job: Job, rows: QuerySet[Any]) -> QuerySet[Any]:
    return rows.filter(Exists(Job.objects.filter(id=job.id)))


def _delete(rows: QuerySet[Any]) -> int:
    """Django's own cascade would read every row into memory first."""
    return rows._raw_delete(rows.db)


ERASE = JobKind("erase_project", carry_out)
