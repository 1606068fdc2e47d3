"""Reading and writing many rows at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import AutoField, Field, ForeignKey, Model, QuerySet, UUIDField
from django.db.models.base import ModelState

M = TypeVar("M", bound=Model)
T = TypeVar("T")
Values = list[Any]

MANY = 500
FEW = 50
_AS_THEY_ARE: dict[type, type] = {
    UUIDField: UUID,
    models.BooleanField: bool,
    models.CharField: str,
    models.TextField: str,
    models.SmallIntegerField: int,
    models.PositiveIntegerField: int,
    models.PositiveSmallIntegerField: int,
}


def batches(items: Sequence[T], size: int = 5000) -> Iterator[Sequence[T]]:
    """Unless `size` is given, few enough ids at a time for one statement."""
    return (items[first : first + size] for first in range(0, len(items), size))


def new(model: type[M], **columns: Any) -> M:
    """As `model(**columns)` at a quarter of the cost. Name a relation by its column, as in `project_id`."""
    row = model.__new__(model)
    values = vars(row)
    for field in model._meta.concrete_fields:
        name = field.attname
        values[name] = columns.pop(name) if name in columns else field.get_default()
    if columns:
        raise TypeError(f"{model.__name__} has no column {', '.join(columns)}.")
    row._state = ModelState()
    return row


def _preparer(field: "Field[Any, Any]", connection: BaseDatabaseWrapper) -> Callable[[Any], Any]:
    """`get_db_prep_save` is most of the cost of an insert, so plain values go around it."""
    target = field.target_field if isinstance(field, ForeignKey) else field
    usual = partial(field.get_db_prep_save, connection=connection)
    if type(target) is UUIDField and not connection.features.has_native_uuid_field:
        return lambda value: value.hex if type(value) is UUID else usual(value)
    plain = _AS_THEY_ARE.get(type(target))
    return lambda value: value if type(value) is plain else usual(value)


def _inserted(model: type[Model]) -> "list[Field[Any, Any]]":
    return [field for field in model._meta.concrete_fields if not isinstance(field, AutoField)]


def column_list(model: type[Model]) -> str:
    return ", ".join(f'"{field.column}"' for field in _inserted(model))


def insert_statement(model: type[Model], into: str = "", rows: int = 1) -> str:
    places = f"({', '.join(['%s'] * len(_inserted(model)))})"
    table = into or f'"{model._meta.db_table}"'
    return f"INSERT INTO {table} ({column_list(model)}) VALUES {', '.join([places] * rows)}"


def values_of(model: type[Model], rows: Iterable[Model]) -> Iterator[Values]:
    """As the driver takes them, for `insert_statement`."""
    return _values(_inserted(model), rows)


def _values(fields: "Sequence[Field[Any, Any]]", rows: Iterable[Model]) -> Iterator[Values]:
    connection = connections[DEFAULT_DB_ALIAS]
    prepare = [(field.attname, _preparer(field, connection)) for field in fields]
    return ([ready(getattr(row, name)) for name, ready in prepare] for row in rows)


def insert(rows: Sequence[Model], *, unless_present: bool = False, analyse: bool = True) -> None:
    """As `bulk_create`, but with one prepared statement. Rows with a serial id are not told theirs.

    A large insert also refreshes the table's statistics. Without them the planner reads a whole
    project's rows to find a few cases', and the work that follows grows with the square of its size.
    """
    if not rows:
        return
    model = type(rows[0])
    ending, values = " ON CONFLICT DO NOTHING" if unless_present else "", values_of(model, rows)
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        if len(rows) <= FEW:  # one statement, where `executemany` sends one for each row
            cursor.execute(insert_statement(model, rows=len(rows)) + ending, [*chain.from_iterable(values)])
        else:
            cursor.executemany(insert_statement(model) + ending, values)  # type: ignore[arg-type]
    if analyse and len(rows) >= MANY and not unless_present:
        analyse_tables(model)
    for row in rows:
        row._state.adding = False


def _update_statement(model: type[Model], names: Sequence[str]) -> tuple[str, list[Any]]:
    """With the fields whose values it takes, in order."""
    meta = model._meta
    fields: list[Any] = [*map(meta.get_field, names), meta.pk]
    *changes, key = (f'"{field.column}" = %s' for field in fields)
    return f'UPDATE "{meta.db_table}" SET {", ".join(changes)} WHERE {key}', fields


def update_all(rows: Sequence[Model], *names: str) -> None:
    """As `update`, for many rows of one table."""
    if not rows:
        return
    statement, fields = _update_statement(rows[0]._meta.model, names)
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.executemany(statement, list(_values(fields, rows)))


def update(row: Model, *names: str) -> None:
    """As `save(update_fields=names)` for a row that is locked, without building a query."""
    connection = connections[DEFAULT_DB_ALIAS]
    statement, fields = _update_statement(row._meta.model, names)
    values = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    with connection.cursor() as cursor:
        cursor.execute(statement, values)


def analyse_tables(*tables: type[Model]) -> None:
    """Once after many inserts that were each told not to `analyse`."""
    connection = connections[DEFAULT_DB_ALIAS]
    for table in tables:
        with transaction.atomic(savepoint=False), connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {connection.ops.quote_name(table._meta.db_table)}")


def refresh_statistics() -> None:
    """For tables that grow a row at a time. PostgreSQL does this by itself."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor == "sqlite":
        # In a transaction, which waits for the write lock. By itself it fails at once if another has it.
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("PRAGMA optimize")


def raw_rows(rows: "QuerySet[Any, Any]") -> list[Any]:
    """A `values_list` as the driver gives it. Parsing ids is most of the cost of reading many short rows.

    Ids from here can be compared with each other. `as_uuid` makes one usable elsewhere.
    """
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(*rows.query.sql_with_params())
        return list(cursor.fetchall())


def as_uuid(raw: UUID | str) -> UUID:
    return raw if isinstance(raw, UUID) else UUID(raw)
