"""Queries that are turned into SQL once. On a work page, building a query costs far more than running it.

Only the SQL is kept: every call reads the database.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Generic, ParamSpec, TypeVar
from uuid import UUID, uuid4

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet
from django.db.models.base import ModelState
from django.db.models.query import FlatValuesListIterable, ModelIterable, ValuesListIterable
from django.db.transaction import TransactionManagementError

P = ParamSpec("P")
R = TypeVar("R")
Reader = Callable[[Sequence[Any]], Any]  # from a row of the database to what the queryset would yield


@dataclass(frozen=True)
class _Plan:
    sql: str
    parameters: Sequence[Any]
    places: Sequence[tuple[int, int]]  # a parameter's position, and that of the argument which fills it
    locks: bool
    converters: Sequence[tuple[int, Callable[..., Any], Any]]  # a column's position, function and expression
    read: Reader


class Prepared(Generic[P, R]):
    """Decorates a function from ids and strings to a queryset, which may only compare columns with them.

    The queryset gives models or a `values_list`. The function runs once, so it must read nothing that
    changes, such as the time.
    """

    def __init__(self, build: "Callable[P, QuerySet[Any, R]]") -> None:
        self._build: Callable[..., QuerySet[Any, R]] = build
        self._plans: dict[tuple[type, ...], _Plan] = {}

    def _plan(self, types: tuple[type, ...]) -> _Plan:
        """Compile it with random values, and see where they land among the parameters."""
        if not set(types) <= {UUID, str}:
            raise TypeError(f"A prepared query takes ids and strings, not {types}.")
        marks = [uuid4() if kind is UUID else uuid4().hex for kind in types]
        rows = self._build(*marks)
        compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        sent = [_as_sent(mark) for mark in marks]
        places = [(n, sent.index(value)) for n, value in enumerate(parameters) if value in sent]
        if len({argument for _, argument in places}) != len(marks):
            raise TypeError("An argument of a prepared query did not reach the database as it was given.")
        by_column = compiler.get_converters([column[0] for column in compiler.select])
        converters = [(n, one, column) for n, (some, column) in by_column.items() for one in some]
        locks = rows.query.select_for_update and compiler.connection.features.has_select_for_update
        return _Plan(sql, parameters, places, locks, converters, _reader(rows, compiler))

    def all(self, *args: P.args, **kwargs: P.kwargs) -> list[R]:
        given: tuple[Any, ...] = args
        if (types := tuple(map(type, given))) not in self._plans:
            self._plans[types] = self._plan(types)
        plan, connection = self._plans[types], connections[DEFAULT_DB_ALIAS]
        if plan.locks and connection.get_autocommit():
            raise TransactionManagementError("A row cannot be locked outside a transaction.")
        parameters, sent = list(plan.parameters), [_as_sent(value) for value in given]
        for place, argument in plan.places:
            parameters[place] = sent[argument]
        with connection.cursor() as cursor:
            cursor.execute(plan.sql, parameters)
            rows = [list(row) for row in cursor.fetchall()]
        for row in rows:
            for place, convert, column in plan.converters:
                row[place] = convert(row[place], column, connection)
        return [plan.read(row) for row in rows]

    def first(self, *args: P.args, **kwargs: P.kwargs) -> R | None:
        return next(iter(self.all(*args, **kwargs)), None)

    def get(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """For a query that cannot find more than one row."""
        for row in self.all(*args, **kwargs):
            return row
        raise self._build(*args).model.DoesNotExist


def _as_sent(value: UUID | str) -> UUID | str:
    as_hex = isinstance(value, UUID) and not connections[DEFAULT_DB_ALIAS].features.has_native_uuid_field
    return value.hex if as_hex else value  # type: ignore[union-attr]


def _reader(rows: Any, compiler: Any) -> Reader:
    if rows._iterable_class is FlatValuesListIterable:
        return itemgetter(0)
    if rows._iterable_class is ValuesListIterable:
        return lambda row: tuple(row[: compiler.col_count])
    if rows._iterable_class is not ModelIterable or rows._prefetch_related_lookups:
        raise TypeError("A prepared query gives models or a values_list, and prefetches nothing.")
    return _model_reader(compiler.klass_info, compiler.select, compiler.annotation_col_map)


def _model_reader(table: dict[str, Any], columns: Sequence[Any], annotations: dict[str, int]) -> Reader:
    """As `Model.from_db` with `select_related`, but it works out only once which column goes where."""
    model = table["model"]
    places = {columns[n][0].target.attname: n for n in table["select_fields"]} | annotations
    key = places[model._meta.pk.attname]
    joined = [
        (_model_reader(other, columns, {}), other["local_setter"], other["remote_setter"])
        for other in table.get("related_klass_infos", ())
    ]

    def read(row: Sequence[Any]) -> Any:
        if row[key] is None:  # an outer join found nothing
            return None
        found = model.__new__(model)
        found.__dict__ = {name: row[place] for name, place in places.items()}
        found._state = state = ModelState()
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        for read_other, point_to_other, point_back in joined:
            other = read_other(row)
            point_to_other(found, other)
            if other is not None:
                point_back(other, found)
        return found

    return read
