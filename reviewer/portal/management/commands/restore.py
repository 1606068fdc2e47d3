import sqlite3
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from reviewer.portal.commands import ConsiliumCommand
from reviewer.portal.ops import backups, encryption, restore
from reviewer.projects.errors import Refused


class Command(ConsiliumCommand):
    help = "Put a backup in place of the site's data. The site must be stopped."
    prepares_database = False  # it may be damaged, or of a newer version

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="even if the site holds data")
        parser.add_argument(
            "--dry-run", action="store_true", help="check that it can be restored, and change nothing"
        )
        parser.add_argument(
            "--identity", type=Path, metavar="FILE", help="the secret key of an encrypted backup"
        )

    def run(self, **options: Any) -> None:
        keys = encryption.identities(options["identity"]) if options["identity"] else []
        if options["dry_run"]:
            with backups.opened(options["file"], keys) as backup:
                backups.prove(backup)
            self.stdout.write(f"Dry run, nothing was changed. {_describe(backup.manifest)} can be restored.")
            return
        try:
            restored = restore.restore(options["file"], replace=options["replace"], keys=keys)
        except sqlite3.Error as error:
            raise Refused(f"The backup was not restored: {error}.") from None
        self.warn(restored.warnings)
        self.stdout.write(f"{_describe(restored.manifest)} is restored. Everyone must sign in again.")
        if restored.kept:
            self.stdout.write(f"What was there is kept in {restored.kept}")


def _describe(manifest: backups.Manifest) -> str:
    return f"The backup of {manifest.made_at:%Y-%m-%d %H:%M} UTC, from version {manifest.version},"
