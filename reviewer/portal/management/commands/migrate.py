from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.core.management.commands import migrate
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from reviewer.portal.ops import backups, database, schema
from reviewer.projects.errors import Refused


class Command(migrate.Command):
    """Django's own, so that migrating by hand is as safe as starting a new version."""

    def handle(self, *arguments: Any, **options: Any) -> None:
        applied, executor = schema.applied(), MigrationExecutor(connection)
        changes = options["app_label"] or executor.migration_plan(executor.loader.graph.leaf_nodes())
        only_looks = options["plan"] or options["check_unapplied"]
        try:
            database.require_unicode()
            schema.refuse_newer(applied)
            if connection.vendor == "sqlite" and applied and changes and not only_looks:
                path = backups.make_before("upgrade")
                self.stderr.write(f"The data is being upgraded. A backup from before is in {path}", str)
        except Refused as refusal:
            raise CommandError(str(refusal)) from None
        if not (applied or only_looks or settings.PRODUCTION):  # whose output is all JSON logs
            self.stderr.write("The database is being created. This happens once, and takes a moment.", str)
        super().handle(*arguments, **options)
