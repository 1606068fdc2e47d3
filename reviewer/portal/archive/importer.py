"""Opening an archive as a new project: all of it, or nothing."""

import os
import re
import zipfile
import zlib
from dataclasses import dataclass
from datetime import timedelta
from typing import IO
from uuid import UUID

from django.db.models.functions import Greatest
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from reviewer.audits.grades import seals
from reviewer.audits.models import Grading, Ruling
from reviewer.audits.rulings.actions import RULED
from reviewer.portal.archive import endpoints, manifest, rows, schema
from reviewer.portal.archive.manifest import Manifest, damaged
from reviewer.portal.erasure.retention import RETENTION
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action, first_broken_event
from reviewer.projects.members import operator
from reviewer.projects.models import Case, ChainHead, Event, Member, Project, User
from reviewer.projects.permissions import require_admin
from reviewer.rubrics.shared import recurrences
from reviewer.work.models import Assignment

IMPORTED = EventType("archive.imported", gettext_lazy("Project opened from an archive"))


@dataclass(frozen=True)
class Arrived:
    project: Project
    fingerprint: str
    summary: str
    notices: list[str]


def import_archive(*, file: IO[bytes], by: User | None, slug: str = "", expect: str = "") -> Arrived:
    """`by` is `None` on the command line. Nobody can enter the project until `people.connect` lets them."""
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
                        "The archive's fingerprint is not the one that you gave. It is another, or was "
                        "altered."
                    )
                )
            rows.check_hashes(archive, listed)
            return _store(archive, listed, fingerprint, slug or listed.slug, by)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError, ValueError, OSError):
        raise Refused(_("This is not a zip file, or it is damaged or cut short. Copy it again.")) from None


@action
def _store(
    archive: zipfile.ZipFile, listed: Manifest, fingerprint: str, slug: str, by: User | None
) -> Arrived:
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
    local = {id: endpoints.local(address) for id, address in listed.endpoints.items()}
    rows.Loader(listed, slug, local).load(archive)
    project = Project.objects.filter(id=listed.project).first()
    if project is None:
        raise damaged(_("it holds no project."))
    roles = Member.objects.filter(project=project).values_list("roles", flat=True)
    if not all(isinstance(held, list) for held in roles):  # these are read on the site's own pages
        raise damaged(_("a member's roles cannot be read."))
    _check_chain(listed)
    _check_grades(project.id)

    notices = endpoints.halt_operations(project.id)
    # Nobody could work while it was in transit, or can until they are connected.
    afresh = timezone.now() + timedelta(days=project.lease_days)
    Assignment.objects.filter(project=project, state=Assignment.State.HELD).update(
        expires_at=Greatest("expires_at", afresh), reminded_at=None
    )
    recurrences.share_imported(project.id)  # an older archive has no library
    RETENTION.wake(project.id, project.id)
    IMPORTED.log(by or operator(project), project.id, project=project.id, fingerprint=fingerprint)
    summary = _("“%(slug)s” is here, and its log holds. Cases: %(cases)d. Events: %(events)d.") % {
        "slug": slug,
        "cases": Case.objects.filter(project=project).count(),
        "events": listed.events,
    }
    return Arrived(project, fingerprint, summary, notices)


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
