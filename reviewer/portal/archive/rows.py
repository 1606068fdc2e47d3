"""Reading an archive's tables into the database, trusting nothing in them."""

import hashlib
import json
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import DEFAULT_DB_ALIAS, DataError, IntegrityError, connections, models, transaction
from django.utils.translation import gettext as _

from benchmark.formats.fields import UNSTORABLE
from reviewer.portal.archive import schema
from reviewer.portal.archive.manifest import Manifest, damaged
from reviewer.portal.erasure.whole_project import hidden_slug
from reviewer.projects.db import bulk, table_order
from reviewer.projects.errors import Refused
from reviewer.projects.long_actions import give_way
from reviewer.projects.models import Project

PART_ROWS, PART_CHARACTERS = 5000, 16 * 1024**2  # the most that one transaction stores
_ID = re.compile(r"\b[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b", re.IGNORECASE)
_KINDS: list[tuple[Any, Any]] = [
    (models.BooleanField, bool),
    (models.IntegerField, int),
    (models.FloatField, (int, float)),
    (models.JSONField, object),
    (models.Field, str),
]


def _lines(archive: zipfile.ZipFile, table: schema.Table) -> Iterator[bytes]:
    with archive.open(table.path) as file:
        while line := file.readline(schema.MAX_ROW + 1):
            if len(line) > schema.MAX_ROW:
                raise Refused(_("%(file)s has a row of more than 256 MB.") % {"file": table.path})
            yield line


def check_hashes(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    """Before anything is written, and before the database is locked."""
    for table in schema.tables():
        if listing := manifest.tables.get(table.name):
            digest, count = hashlib.sha256(), 0
            for line in _lines(archive, table):
                digest.update(line)
                count += 1
            if (digest.hexdigest(), count) != (listing.sha256, listing.rows):
                raise damaged(_("%(file)s does not match its hash.") % {"file": table.path})


def _no_constant(name: str) -> NoReturn:
    raise ValueError(name)


def _in_parts(rows: Iterator[bulk.Values]) -> Iterator[list[bulk.Values]]:
    part: list[bulk.Values] = []
    size = 0
    for row in rows:
        part.append(row)
        size += sum(len(value) for value in row if isinstance(value, str))
        if len(part) == PART_ROWS or size > PART_CHARACTERS:
            yield part
            part, size = [], 0
    if part:
        yield part


@contextmanager
def _refusing_orphans() -> Iterator[None]:
    try:
        yield
    except IntegrityError:
        raise damaged(_("a row points to one that is missing.")) from None


class Loader:
    """It loads the project hidden, and in short transactions. `endpoints` maps the archive's ids to ours."""

    def __init__(self, manifest: Manifest, endpoints: Mapping[UUID, UUID]) -> None:
        self.manifest, self.endpoints = manifest, endpoints
        self.fixed = {"slug": hidden_slug(manifest.project), "marked_for_erasure": True}
        self.connection = connections[DEFAULT_DB_ALIAS]
        self.tables = [table for table in schema.tables() if table.name in manifest.tables]
        self.own: set[UUID] = set()
        self.mentioned: set[UUID] = set()  # by the rows that are about to be stored

    def load_project(self, archive: zipfile.ZipFile) -> None:
        """Its own row, to which all the others belong."""
        for table in (table for table in self.tables if table.model is Project):
            self._store({table: list(self._rows(archive, table))})

    def load_the_rest(self, archive: zipfile.ZipFile) -> None:
        tables = [table for table in self.tables if table.model is not Project]
        for group in schema.in_groups(tables):
            if table_order.points_to_itself(tuple(table.model for table in group)):
                self._store({table: list(self._rows(archive, table)) for table in group})
            else:
                for some in _in_parts(self._rows(archive, group[0])):
                    self._store({group[0]: some})
            bulk.analyse_tables(*(t.model for t in group if self.manifest.tables[t.name].rows >= bulk.MANY))
        if self.connection.in_atomic_block:  # so no commit has checked the foreign keys
            with _refusing_orphans():
                self.connection.check_constraints([table.model._meta.db_table for table in self.tables])

    def _store(self, rows: Mapping[schema.Table, list[bulk.Values]]) -> None:
        self._refuse_other_projects_ids()
        with _refusing_orphans(), transaction.atomic(), self.connection.cursor() as cursor:
            for table, some in rows.items():
                quote = self.connection.ops.quote_name
                columns = ", ".join(quote(str(field.column)) for field in table.fields)
                into = f"{quote(table.model._meta.db_table)} ({columns})"
                places = ", ".join(["%s"] * len(table.fields))
                try:
                    cursor.executemany(f"INSERT INTO {into} VALUES ({places})", some)
                except (IntegrityError, DataError, OverflowError, UnicodeError):
                    cause = _("%(file)s has rows that clash, or that the database refuses.")
                    raise damaged(cause % {"file": table.path}) from None
        if sum(map(len, rows.values())) >= bulk.MANY:
            give_way()

    def _refuse_other_projects_ids(self) -> None:
        """Or a file could be made to open another project's rows to this one's members, or the reverse.

        An id that is not among the rows read so far may be of a later one, which is not stored yet.
        """
        for some in bulk.batches(list(self.mentioned - self.own)):
            for table in schema.tables():
                if table.has_ids and table.model._base_manager.filter(pk__in=some).exists():
                    raise damaged(_("it points into another project on this site."))
        self.mentioned.clear()

    def _rows(self, archive: zipfile.ZipFile, table: schema.Table) -> Iterator[list[Any]]:
        columns = self.manifest.tables[table.name].columns
        readers = [(field, self._reader(table, field)) for field in table.fields]
        decode = json.JSONDecoder(parse_constant=_no_constant).decode
        for number, line in enumerate(_lines(archive, table), 1):
            place, ready = f"{table.path}:{number}", []
            try:
                row = dict(zip(columns, decode(line.decode()), strict=True))
            except (ValueError, TypeError, RecursionError):
                raise damaged(_("%(place)s cannot be read.") % {"place": place}) from None
            if table.model is Project:
                row |= self.fixed
            for field, read in readers:
                try:
                    value = read(row[field.name]) if field.name in row else _default(field)
                    ready.append(field.get_db_prep_save(value, self.connection))
                except (ValidationError, ValueError, TypeError, KeyError, OverflowError, RecursionError):
                    cause = _("%(place)s has no usable “%(column)s”.")
                    raise damaged(cause % {"place": place, "column": field.name}) from None
            yield ready

    def _reader(self, table: schema.Table, field: "models.Field[Any, Any]") -> Callable[[Any], Any]:
        kind = next(kind for base, kind in _KINDS if isinstance(field, base))
        is_owner = field.related_model is Project or (table.model is Project and field.primary_key)
        is_id = field.is_relation or isinstance(field, models.UUIDField)
        # Erasable fields are people's own text, which may quote anything.
        holds_ids = kind is object and field.name not in getattr(table.model, "erasable", ())
        limit = field.max_length

        def read(value: Any) -> Any:
            if value is None and field.null and not is_owner:
                return None
            if value is None or not isinstance(value, kind):
                raise TypeError
            if is_id:
                id = UUID(value)
                if is_owner and id != self.manifest.project:
                    raise ValueError
                if field is schema.ENDPOINT:
                    return self.endpoints[id]
                (self.own if field.primary_key else self.mentioned).add(id)
                return id
            if holds_ids:
                self.mentioned.update(map(UUID, _ID.findall(json.dumps(value))))
            elif kind is str and (UNSTORABLE.search(value) or (limit and len(value) > limit)):
                raise ValueError
            return field.to_python(value)

        return read


def _default(field: "models.Field[Any, Any]") -> Any:
    """For a field that was added after the archive was written."""
    if field.primary_key or field.related_model is Project:
        raise KeyError
    if not (field.has_default() or field.null or field.blank):
        raise KeyError
    return field.get_default()
