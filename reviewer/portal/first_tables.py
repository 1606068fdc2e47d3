"""An empty database's tables, made straight from the models.

Replaying the migrations gives the same tables, and was three quarters of a first start.
"""

from django.apps import apps
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


def create(executor: MigrationExecutor) -> None:
    """In one transaction, so that an interrupted start leaves the database empty."""
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        editor.create_model(executor.recorder.Migration)
        for migration, _ in executor.migration_plan(executor.loader.graph.leaf_nodes()):
            executor.record_migration(migration)  # type: ignore[call-arg, arg-type]  # the stubs are wrong
    emit_post_migrate_signal(0, False, connection.alias)
