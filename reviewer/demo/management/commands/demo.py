import threading
import webbrowser
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from reviewer.celery import app
from reviewer.demo import builder, walk, walk_builder
from reviewer.folders import DEMO_MARKER
from reviewer.portal.commands import ConsiliumCommand
from reviewer.portal.ops import server
from reviewer.projects.errors import Refused
from reviewer.projects.models import Project, User


class Command(ConsiliumCommand):
    help = "Open the example project, in a data folder of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--no-browser", action="store_true")

    def run(self, **options: Any) -> None:
        marker = settings.DATA_FOLDER / DEMO_MARKER
        if not settings.DEMO or (not marker.exists() and (Project.objects.exists() or User.objects.exists())):
            raise Refused(
                f"{settings.DATA_FOLDER} is not the demo's own folder. Set CONSILIUM_DATA to another."
            )
        marker.write_text(
            "This folder holds Consilium's demo. Delete it to start afresh.\n", encoding="utf-8"
        )
        if not Project.objects.exists():
            self.stderr.write("Loading the example projects.", style_func=str)
            builder.build()
        if not walk.projects().exists():  # a folder from an earlier release has only the larger example
            walk_builder.build()
            app.control.purge()  # they did their own routing

        def announce(address: str) -> None:
            self.stdout.write(
                f"The demo is at {address}/ (Ctrl-C stops it). Delete {settings.DATA_FOLDER} to start afresh."
            )
            self.stdout.flush()
            if not options["no_browser"]:
                threading.Thread(target=webbrowser.open, args=[f"{address}/"], daemon=True).start()

        server.serve("127.0.0.1", options["port"], announce)
