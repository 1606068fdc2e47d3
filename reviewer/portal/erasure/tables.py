"""Finding a case's or a project's rows from the models, so that a new app needs no code here."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from django.db.models import Model, QuerySet


def _parents(model: type[Model]) -> Iterator[tuple[str, Any]]:
    """An optional link does not make a row part of what it points to."""
    for field in model._meta.concrete_fields:
        if field.related_model and not field.null:
            yield field.name, field.related_model


def path_to(target: type[Model], model: type[Model]) -> str | None:
    """The shortest lookup from a model's rows to the `target` that they belong to."""
    waiting: deque[tuple[Any, list[str]]] = deque([(model, [])])
    while waiting:
        here, path = waiting.popleft()
        if here is target:
            return "__".join([*path, "pk"])
        waiting += [(parent, [*path, name]) for name, parent in _parents(here)]
    return None


def blank(rows: QuerySet[Any]) -> None:
    fields = [rows.model._meta.get_field(name) for name in rows.model.erasable]
    rows.update(**{field.name: field.get_default() for field in fields})
