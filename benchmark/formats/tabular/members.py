"""A table of people to invite. What its cells may hold depends on the project, so they stay as rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.formats.records import FormatError
from benchmark.formats.tabular.tables import Row

COLUMNS = {
    "email": ("email address", "mail"),
    "name": ("full name",),
    "roles": ("role",),
    "languages": ("language", "reads"),
    "treats_minors": ("minors", "works with minors", "work with minors"),
    "profession": (),
    "country": (),
    "subspecialties": ("subspecialty", "subspecialities", "specialties"),
    "licence_issuer": ("license issuer", "issuer", "issued by"),
    "licence_number": ("license number", "licence", "license", "licence no", "license no"),
    "licence_expires": ("license expires", "licence expiry", "license expiry", "expiry", "expires"),
    "verified": ("licence verified", "license verified"),
}


@dataclass(frozen=True)
class MembersFile:
    preset: str
    rows: list[Row]
    format: str = ""
    notices: Sequence[str] = ()


def read(rows: list[Row]) -> MembersFile:
    if not rows:
        raise FormatError("The table has a header, but no people under it. Add a row for each person.")
    return MembersFile("mentalhealthbench", rows)
