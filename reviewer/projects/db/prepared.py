"""Queries that are turned into SQL once. On a work page, building a query costs far more than running it.

Only the SQL is kept: every call reads the database.
"""

import copy
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar
from uuid import UUID, uuid4

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet
from django.db.transaction import TransactionManagementError

P = ParamSpec("P")
R = TypeVar("R")


class Prepared(Generic[P, R]):
    """Decorates a function from ids and strings to a queryset, which may only compare columns with them.

    The function runs once, so it must read nothing that changes, such as the time.
    """

    def __init__(self, build: "Callable[P, QuerySet[Any, R]]") -> None:
        self._build: Callable[..., QuerySet[Any, R]] = build
        self._plans: dict[tuple[type, ...], tuple[Any, ...]] = {}

    def _plan(self, types: tuple[type, ...]) -> tuple[Any, ...]:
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
        converters = compiler.get_converters([column[0] for column in compiler.select])
        return rows, compiler, converters, sql, parameters, places

    def all(self, *args: P.args, **kwargs: P.kwargs) -> list[R]:
        given: tuple[Any, ...] = args
        if (types := tuple(map(type, given))) not in self._plans:
            self._plans[types] = self._plan(types)
        template, compiled, converters, sql, fixed, places = self._plans[types]
        connection, parameters = connections[DEFAULT_DB_ALIAS], list(fixed)
        locks = template.query.select_for_update and connection.features.has_select_for_update
        if locks and connection.get_autocommit():
            raise TransactionManagementError("A row cannot be locked outside a transaction.")
        for place, argument in places:
            parameters[place] = _as_sent(given[argument])
        # Copies, because threads share the plan. Django runs it and makes the rows, as for any query.
        rows, compiler = template.all(), copy.copy(compiled)
        compiler.connection = connection
        compiler.as_sql = lambda: (sql, tuple(parameters))
        compiler.get_converters = lambda columns: converters
        rows.query.get_compiler = lambda *args, **kwargs: compiler
        return list(rows)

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
