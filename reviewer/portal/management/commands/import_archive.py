from argparse import ArgumentParser
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from django.urls import reverse

from reviewer.portal.archive import people
from reviewer.portal.archive.importer import import_archive
from reviewer.portal.commands import ConsiliumCommand
from reviewer.projects.errors import Refused
from reviewer.projects.models import Project


class Command(ConsiliumCommand):
    help = "Open a project's archive from another installation."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--slug", default="", help="a new name for the project, if its own is taken")
        parser.add_argument("--expect", default="", metavar="HASH", help="the fingerprint printed on export")
        parser.add_argument("--dry-run", action="store_true", help="check everything, and change nothing")
        parser.add_argument(
            "--connect-people",
            action="store_true",
            help="trust the archive's e-mail addresses: connect each member to the account here that has"
            " their address, or make one",
        )

    def run(self, **options: Any) -> None:
        waiting: list[UUID] = []
        connected: list[people.Connected] = []

        def connect(project: Project) -> None:
            waiting.extend(people.waiting().filter(project=project).values_list("id", flat=True))
            chosen = waiting if options["connect_people"] else []
            connected.extend(people.connect(project=project, members=chosen, by=None))

        try:
            with options["file"].open("rb") as file:
                given = {name: options[name] for name in ("slug", "expect", "dry_run")}
                arrived = import_archive(file=file, by=None, at_last=connect, **given)
        except Refused as error:
            raise Refused(*error.problems, "Nothing was imported.") from None
        self.warn(arrived.notices)
        if not options["expect"]:
            self.warn(["Without --expect, an archive that was rewritten whole would be accepted too."])
        if options["dry_run"]:
            self.stdout.write(f"Dry run, nothing was changed. The archive is sound: {arrived.fingerprint}")
            return
        self.stdout.write(arrived.summary)
        site = settings.PUBLIC_URL or "http://127.0.0.1:8000"
        for one in connected:
            link = one.token and site + reverse("set_password", args=[one.token])
            self.stdout.write(f"{one.member.email}\t{link or 'has an account here already'}")
        if len(waiting) > len(connected):
            self.warn(
                [
                    f"Members with no account here yet: {len(waiting)}. A site administrator connects them"
                    " under Project archives."
                ]
            )
