"""Triggers that keep sealed rows append-only, on SQLite and on PostgreSQL.

They are made from the models, outside the migrations: SQLite drops a table's triggers when a
migration rebuilds it, so they are removed before every migration and installed after it.
"""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Field, JSONField

from reviewer.projects.models import Sealed

PREFIX = "sealed_"
MESSAGE = "This record is sealed: it cannot be changed or deleted."
_ERASING = "EXISTS (SELECT 1 FROM projects_project WHERE id = OLD.project_id AND marked_for_erasure)"
_POSTGRESQL_FUNCTION = f"""
CREATE OR REPLACE FUNCTION {PREFIX}refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' THEN
        IF {_ERASING} THEN RETURN OLD; END IF;
    END IF;
    RAISE EXCEPTION '{MESSAGE}' USING ERRCODE = 'integrity_constraint_violation';
END $$"""


def install(using: str = DEFAULT_DB_ALIAS, **kwargs: object) -> None:
    connection = connections[using]
    with transaction.atomic(using), connection.cursor() as cursor:
        remove(using)
        if connection.vendor == "postgresql":
            cursor.execute(_POSTGRESQL_FUNCTION)
        for name, definition in list(_triggers(connection)):
            cursor.execute(f'CREATE TRIGGER "{name}" {definition}')


def remove(using: str = DEFAULT_DB_ALIAS, **kwargs: object) -> None:
    connection = connections[using]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(f"DROP FUNCTION IF EXISTS {PREFIX}refuse CASCADE")
        for name in _installed(connection):
            cursor.execute(f'DROP TRIGGER "{name}"')


def are_installed(using: str = DEFAULT_DB_ALIAS) -> bool:
    connection = connections[using]
    return _installed(connection) == {name for name, _ in _triggers(connection)}


def _installed(connection: BaseDatabaseWrapper) -> set[str]:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT tgname FROM pg_trigger WHERE tgenabled <> 'D' AND pg_table_is_visible(tgrelid)"
            )
        else:
            cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        return {name for (name,) in cursor.fetchall() if name.startswith(PREFIX)}


def _triggers(connection: BaseDatabaseWrapper) -> Iterator[tuple[str, str]]:
    tables = set(connection.introspection.table_names())
    same = "IS NOT DISTINCT FROM" if connection.vendor == "postgresql" else "IS"
    for model in apps.get_models():
        table = model._meta.db_table
        if not issubclass(model, Sealed) or table not in tables:
            continue
        unchanged = " AND ".join(
            f'(NEW."{field.column}" {same} OLD."{field.column}"'
            + (f' OR NEW."{field.column}" = {_blank(field)})' if field.name in model.erasable else ")")
            for field in model._meta.concrete_fields
        )
        conditions = {"UPDATE": f"FOR EACH ROW WHEN (NOT ({unchanged}))"}
        if connection.vendor == "postgresql":
            conditions |= {"DELETE": "FOR EACH ROW", "TRUNCATE": "FOR EACH STATEMENT"}
            refuse = f"EXECUTE FUNCTION {PREFIX}refuse()"
        else:
            conditions |= {"DELETE": f"FOR EACH ROW WHEN NOT {_ERASING}"}
            refuse = f"BEGIN SELECT RAISE(ABORT, '{MESSAGE}'); END"
        for operation, condition in conditions.items():
            yield (
                f"{PREFIX}{table}_{operation.lower()}",
                f'BEFORE {operation} ON "{table}" {condition} {refuse}',
            )


def _blank(field: "Field[Any, Any]") -> str:
    return f"'{field.get_default()}'" if isinstance(field, JSONField) else "''"
