"""Opening an archive as a new project: all of it, or nothing."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import IO
from uuid import UUID

from django.db import connection, transaction
from django.db.models.functions import Greatest
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from benchmark.rubrics.sharing import Group
from reviewer.audits.grades import seals
from reviewer.audits.models import Grading, Ruling
from reviewer.audits.rulings.actions import RULED
from reviewer.portal.archive import endpoints, manifest, rows, schema
from reviewer.portal.archive.manifest import Manifest, damaged
from reviewer.portal.erasure import whole_project
from reviewer.portal.erasure.retention import RETENTION
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action, first_broken_event
from reviewer.projects.members import operator
from reviewer.projects.models import Case, ChainHead, Event, Member, Project, User
from reviewer.projects.permissions import require_admin
from reviewer.rubrics.shared import recurrences
from reviewer.work import jobs
from reviewer.work.models import Assignment, Job

IMPORTED = EventType("archive.imported", gettext_lazy("Project opened from an archive"))


@dataclass(frozen=True)
class Arrived:
    project: Project
    fingerprint: str
    summary: str
    notices: list[str]


def import_archive(
    *,
    file: IO[bytes],
    by: User | None,
    slug: str = "",
    expect: str = "",
    at_last: Callable[[Project], object] = lambda project: None,
    dry_run: bool = False,
) -> Arrived:
    """`by` is `None` on the command line. Nobody can enter the project until `people.connect` lets them.

    `at_last` is called in the transaction that shows the project, and may still refuse it.
    """
    if by is not None:
        require_admin(by)
    if file.seek(0, os.SEEK_END) > schema.MAX_BYTES:
        raise Refused(_("The archive is larger than 2 GB."))
    try:
        with zipfile.ZipFile(file) as archive:
            if any(m.compress_type not in (0, 8) or m.flag_bits & 1 for m in archive.infolist()):
                raise Refused(_("This zip file is encrypted or packed in another way. Use the original."))
            listed, fingerprint = manifest.read(archive)
            if expect and expect.strip().lower() != fingerprint:
                raise Refused(
                    _(
                        "The archive's fingerprint is not the one that you gave. It is a different archive,"
                        " or it was altered."
                    )
                )
            rows.check_hashes(archive, listed)
            slug = slug or listed.slug
            _check_names(listed, slug)
            with _loaded_hidden(archive, listed) as job:
                recurring = recurrences.recurring_imported(listed.project)  # an older archive has no library
                return _show(job, listed, fingerprint, slug, recurring, by, at_last, dry_run)
    except _Undone as undone:
        return undone.arrived
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError, ValueError, OSError):
        raise Refused(_("This is not a zip file, or it is damaged or cut short. Copy it again.")) from None


class _Undone(Exception):
    """Ends a dry run."""

    def __init__(self, arrived: Arrived) -> None:
        self.arrived = arrived


def _check_names(listed: Manifest, slug: str) -> None:
    if here := Project.objects.filter(id=listed.project).first():
        raise Refused(_("This project is here already, as “%(slug)s”.") % {"slug": here.slug})
    if not re.fullmatch(r"[-\w]{1,60}", slug, re.ASCII):
        raise Refused(_("Give the project a short name of up to 60 letters, digits and hyphens."))
    if Project.objects.filter(slug=slug).exists():
        raise Refused(
            _("Another project is called “%(slug)s”. Give this one a new short name.") % {"slug": slug}
        )
    if (
        not listed.project.int
        or not 0 < listed.events < 2**63
        or not re.fullmatch("[0-9a-f]{64}", listed.head)
    ):
        raise damaged(_("its manifest cannot be read."))


@contextmanager
def _loaded_hidden(archive: zipfile.ZipFile, listed: Manifest) -> Iterator[Job]:
    """Load and check it. Whatever has not been shown by the end is taken away again.

    On SQLite that is many short transactions. The job would erase the project, and is held until then, so
    the sweep clears up after a process that dies. PostgreSQL holds nobody up, so there it is one.
    """
    whole_project.finish_abandoned()
    if connection.vendor == "postgresql" or connection.in_atomic_block:
        with transaction.atomic():
            loader, job = _begin(archive, listed)
            _load(loader, archive, listed)
            yield job
        return
    loader, job = _begin(archive, listed)
    try:
        with jobs.heartbeat(job):
            _load(loader, archive, listed)
            yield job
    except BaseException:
        whole_project.carry_out(job)
        endpoints.drop_unused(loader.endpoints.values())
        raise


@action
def _begin(archive: zipfile.ZipFile, listed: Manifest) -> tuple[rows.Loader, Job]:
    if Project.with_hidden.filter(id=listed.project).exists():
        raise Refused(_("This project is being loaded or erased just now. Try again in a minute."))
    local = {id: endpoints.local(address) for id, address in listed.endpoints.items()}
    loader = rows.Loader(listed, local)
    loader.load_project(archive)
    if not Project.with_hidden.filter(id=listed.project).exists():
        raise damaged(_("it holds no project."))
    return loader, whole_project.ERASE.wake(listed.project, listed.project, here=True)


def _load(loader: rows.Loader, archive: zipfile.ZipFile, listed: Manifest) -> None:
    loader.load_the_rest(archive)
    roles = Member.objects.filter(project=listed.project).values_list("roles", flat=True)
    if not all(isinstance(held, list) for held in roles):  # these are read on the site's own pages
        raise damaged(_("a member's roles cannot be read."))
    _check_chain(listed)
    _check_grades(listed.project)


@action
def _show(
    job: Job,
    listed: Manifest,
    fingerprint: str,
    slug: str,
    recurring: Sequence[Group],
    by: User | None,
    at_last: Callable[[Project], object],
    dry_run: bool,
) -> Arrived:
    if not jobs.held(job).delete()[0]:
        raise Refused(_("Loading stalled for so long that it was given up. Try again."))
    _check_names(listed, slug)
    Project.with_hidden.filter(id=listed.project).update(marked_for_erasure=False, slug=slug)
    project = Project.objects.get(id=listed.project)
    notices = endpoints.halt_operations(project.id)
    # Nobody could work while it was in transit, or can until they are connected.
    afresh = timezone.now() + timedelta(days=project.lease_days)
    Assignment.objects.filter(project=project, state=Assignment.State.HELD).update(
        expires_at=Greatest("expires_at", afresh), reminded_at=None
    )
    recurrences.share(project.id, recurring)
    RETENTION.wake(project.id, project.id)
    IMPORTED.log(by or operator(project), project.id, project=project.id, fingerprint=fingerprint)
    summary = _("“%(slug)s” is here, and its log is intact. Cases: %(cases)d. Events: %(events)d.") % {
        "slug": slug,
        "cases": Case.objects.filter(project=project).count(),
        "events": listed.events,
    }
    at_last(project)
    arrived = Arrived(project, fingerprint, summary, notices)
    if dry_run:
        raise _Undone(arrived)
    return arrived


def _check_chain(listed: Manifest) -> None:
    ChainHead.objects.update_or_create(
        id=listed.project, defaults={"number": listed.events, "hash": listed.head}
    )
    beyond = Event.objects.filter(project=listed.project, number__gt=listed.events).exists()
    if broken := first_broken_event(listed.project) or (beyond and listed.events + 1):
        raise damaged(_("its log breaks at event %(n)d.") % {"n": broken})


def _check_grades(project: UUID) -> None:
    """Whoever edits a grade and then mends the manifest must rewrite the log too, which a receipt shows."""
    events = Event.objects.filter(project=project)
    gradings = Grading.objects.filter(project=project).select_related("author").prefetch_related("grades")
    rulings = Ruling.objects.filter(project=project).select_related("author", "referral")
    sealing = events.filter(details__has_key="seals").values_list("details", flat=True)
    logged = {
        *(
            str(seal)
            for d in sealing
            # A control item is logged as a grading of no audit, and is stored as none.
            if isinstance(d, dict) and d.get("audit") and isinstance(d["seals"], list)
            for seal in d["seals"]
        ),
        *(
            str(d.get("seal"))
            for d in events.filter(action=RULED.key).values_list("details", flat=True)
            if isinstance(d, dict)
        ),
    }
    stored = {
        *(seals.of_grading(grading, grading.grades.all()) for grading in gradings.iterator(500)),
        *(digest(seals.ruling_facts(ruling)) for ruling in rulings.iterator(500)),
    }
    if stored != logged:
        raise damaged(_("its grades or rulings are not those that its log recorded."))
