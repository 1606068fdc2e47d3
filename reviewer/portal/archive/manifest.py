"""An archive's list of contents. It has the hash of every table, so its own hash covers the whole."""

import hashlib
import json
import re
import zipfile
from datetime import datetime
from uuid import UUID

from django.utils.translation import gettext as _
from pydantic import BaseModel, ValidationError

from reviewer import __version__
from reviewer.portal.archive import schema
from reviewer.projects.errors import Refused


class Listing(BaseModel):
    columns: list[str]
    rows: int
    sha256: str


class Address(BaseModel):
    """Of an endpoint, without its key or where that is kept."""

    provider: str
    base_url: str


class Manifest(BaseModel):
    format: str
    version: int
    product_version: str
    written_at: datetime
    project: UUID
    slug: str
    events: int
    head: str
    endpoints: dict[UUID, Address]
    tables: dict[str, Listing]


def fingerprint(written: bytes) -> str:
    return hashlib.sha256(written).hexdigest()


def damaged(cause: str) -> Refused:
    return Refused(_("The archive is damaged or has been altered: %(cause)s") % {"cause": cause})


def _newer() -> Refused:
    message = _(
        "The archive was written by a newer Consilium than this one (%(own)s). Upgrade this site first."
    )
    return Refused(message % {"own": __version__})


def _release(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d{1,9}", version)[:3]]


def read(archive: zipfile.ZipFile) -> tuple[Manifest, str]:
    """The manifest and its fingerprint, once it is known that this version can read what it lists."""
    names = archive.namelist()
    if sum(member.file_size for member in archive.infolist()) > schema.MAX_UNPACKED:
        raise Refused(_("The archive is larger than 20 GB when unpacked."))
    written = b""
    if schema.MANIFEST in names:
        with archive.open(schema.MANIFEST) as file:
            written = file.read(schema.MAX_MANIFEST)
    if schema.FORMAT.encode() not in written:
        raise Refused(_("This zip file is not a project's archive. One is made by “export PROJECT archive”."))
    try:
        # First, since a later manifest may have another shape.
        if json.loads(written)["version"] > schema.VERSION:
            raise _newer()
        manifest = Manifest.model_validate_json(written)
    except (ValidationError, ValueError, TypeError, KeyError, RecursionError):
        raise damaged(_("its manifest cannot be read.")) from None
    known = {table.name: table for table in schema.tables()}
    if _release(manifest.product_version) > _release(__version__) or any(
        name not in known or set(listing.columns) - {field.name for field in known[name].fields}
        for name, listing in manifest.tables.items()
    ):
        raise _newer()
    if sorted(names) != sorted([schema.MANIFEST, *(known[name].path for name in manifest.tables)]):
        raise damaged(_("its files are not those that its manifest lists."))
    return manifest, fingerprint(written)
