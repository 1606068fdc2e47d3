"""Writing a project to an archive, as it stood at one moment, without holding anyone up."""

import hashlib
import json
import zipfile
from typing import IO, Any
from uuid import UUID

from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer import __version__
from reviewer.audits.models import Audit
from reviewer.audits.sampling.actions import record_look
from reviewer.portal.archive import privacy, schema
from reviewer.portal.archive.endpoints import addresses
from reviewer.portal.archive.manifest import Listing, Manifest, fingerprint
from reviewer.projects.db.snapshot import one_moment
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import ChainHead, Event, Member, Role
from reviewer.projects.permissions import require
from reviewer.work import blinding

EXPORTED = EventType("archive.exported", gettext_lazy("Whole project written to an archive"))
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


def write_archive(*, file: IO[bytes], by: Member) -> str:
    """Return its fingerprint. Give the file to nobody if this raises."""
    require(by, Role.MANAGER)
    require(by, Role.AUDITOR)
    privacy.refuse_if_private(by)
    if not by.is_operator:
        blinding.show(exposures=privacy.exposures(by), to=by)
        for audit in Audit.objects.filter(project=by.project_id):
            record_look(audit=audit, by=by)
    with one_moment(), zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        # Again, of exactly what will be written.
        privacy.refuse_if_private(by)
        if not by.is_operator and blinding.unseen(by, privacy.exposures(by)):
            raise Refused(_("The project changed just now. Ask for the archive again."))
        head = ChainHead.objects.get(id=by.project_id)
        manifest = Manifest(
            format=schema.FORMAT,
            version=schema.VERSION,
            product_version=__version__,
            written_at=timezone.now(),
            project=by.project_id,
            slug=by.project.slug,
            events=head.number,
            head=head.hash,
            endpoints=addresses(by.project_id),
            tables={table.name: _write(table, by.project_id, archive) for table in schema.tables()},
        )
        written = manifest.model_dump_json(indent=1).encode()
        archive.writestr(schema.MANIFEST, written)
    _log(by, fingerprint(written), head.number)
    return fingerprint(written)


@action
def _log(by: Member, fingerprint: str, events: int) -> None:
    EXPORTED.log(by, fingerprint=fingerprint, events=events)


def _write(table: schema.Table, project: UUID, archive: zipfile.ZipFile) -> Listing:
    columns: dict[str, Any] = {field.name: field.attname for field in table.fields}
    if table.model is Member:  # the account stays behind, and its name is needed to make another
        columns["invited_name"] = Coalesce("user__name", "invited_name")
    if table.model is Event:
        columns["salt"] = privacy.SALTS
    digest, count = hashlib.sha256(), 0
    with archive.open(table.path, "w", force_zip64=True) as file:
        for row in table.rows(project).values_list(*columns.values()).iterator(200):
            line = f"{_encode(row)}\n".encode(errors="backslashreplace")
            digest.update(line)
            file.write(line)
            count += 1
    return Listing(columns=list(columns), rows=count, sha256=digest.hexdigest())
