import sqlite3
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import DatabaseError

from reviewer.portal.commands import ConsiliumCommand
from reviewer.portal.ops import backups, encryption
from reviewer.projects.errors import Refused


class Command(ConsiliumCommand):
    help = "Copy the whole site to one file, and prove that it restores. It may be serving meanwhile."
    prepares_database = False  # a backup made before an upgrade must not be the upgrade

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "path",
            nargs="?",
            type=Path,
            help="a new file, or a folder; by default `backups` in the data folder",
        )
        parser.add_argument("--keep", type=int, metavar="N", help="then delete all but the folder's newest N")
        parser.add_argument(
            "--without-key", action="store_true", help="leave out the data folder's secret key"
        )
        parser.add_argument(
            "--encrypt-to",
            action="append",
            default=[],
            metavar="PUBLIC_KEY",
            help="an age public key, in place of CONSILIUM_BACKUP_RECIPIENTS; may be repeated",
        )
        parser.add_argument(
            "--without-trial",
            action="store_true",
            help="skip the trial restore, which is what proves that the backup works",
        )

    def run(self, **options: Any) -> None:
        place, keep = options["path"] or backups.own_folder(), options["keep"]
        if keep is not None and (keep < 1 or not place.is_dir()):
            raise Refused("--keep needs a number above 0, and a folder that exists.")
        recipients = encryption.recipients(options["encrypt_to"], "--encrypt-to") or backups.site_recipients()
        path = backups.new_name(place, is_encrypted=bool(recipients)) if place.is_dir() else place
        try:
            backups.make(
                path,
                with_key=not options["without_key"],
                with_trial=not options["without_trial"],
                recipients=recipients,
            )
        except (DatabaseError, sqlite3.DatabaseError) as error:
            raise Refused(f"No backup was made, because the database cannot be read: {error}") from None
        if options["without_trial"]:
            self.warn(["This backup has not been shown to restore. `restore FILE --dry-run` tries it."])
        self.stdout.write(str(path))
        if keep:
            backups.prune(place, keep)
