"""The order in which tables can be filled, or in reverse emptied, with no foreign key left dangling."""

from collections.abc import Iterable
from graphlib import TopologicalSorter
from typing import Any

from django.db.models import Model

Table = type[Model]


def in_groups(tables: Iterable[Table]) -> list[tuple[Table, ...]]:
    """Each group points only to itself and to earlier ones.

    Tables that point to each other, as rounds and rubrics do, form one group. In it, each comes after those
    that it must point to. Otherwise SQLite would search for orphans at every insert.
    """
    given = list(tables)
    must_point = {table: _parents(table, given, optional=False) for table in given}
    in_order = list(TopologicalSorter(must_point).static_order())
    reaches = {table: _reached_from(table, given) for table in given}
    group_of = {
        table: tuple(t for t in in_order if t is table or (t in reaches[table] and table in reaches[t]))
        for table in in_order
    }
    needs = {
        group: [group_of[t] for t in in_order if t in reaches[group[0]] and t not in group]
        for group in group_of.values()
    }
    return list(TopologicalSorter(needs).static_order())


def points_to_itself(group: tuple[Table, ...]) -> bool:
    """Such a group's rows must be written, or deleted, in one transaction."""
    return any(_parents(table, group, optional=True) for table in group)


def _parents(table: Table, among: Iterable[Table], *, optional: bool) -> list[Any]:
    fields = (field for field in table._meta.concrete_fields if optional or not field.null)
    return [field.related_model for field in fields if field.related_model and field.related_model in among]


def _reached_from(start: Table, among: list[Table]) -> set[Table]:
    found, waiting = set[Table](), [start]
    while waiting:
        new = set(_parents(waiting.pop(), among, optional=True)) - found
        found |= new
        waiting += new
    return found
