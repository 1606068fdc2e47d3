import logging
import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.urls import reverse

from reviewer import environment
from reviewer.portal.commands import ConsiliumCommand
from reviewer.portal.ops import server
from reviewer.projects.auth import accounts, links
from reviewer.projects.errors import Refused
from reviewer.projects.models import Link

logger = logging.getLogger(__name__)


class Command(ConsiliumCommand):
    help = "Start the website. Unless REDIS_URL is set, it does the background work too."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="the address to listen on; by default, this computer only"
        )
        parser.add_argument("--port", type=int, default=8000, help="8000 by default")

    def run(self, **options: Any) -> None:
        if problems := environment.problems(os.environ, listening_on=options["host"]):
            raise Refused(*problems)
        if not environment.is_loopback(options["host"]) and not settings.PUBLIC_URL.startswith("https:"):
            self.warn(
                ["Other machines can reach this server, and without HTTPS passwords travel unencrypted."]
            )
        if settings.EMAIL_HOST and not settings.SENDS_EMAIL:
            self.warn(["No e-mail is sent until CONSILIUM_URL says where its links should lead."])
        server.serve(options["host"], options["port"], self._announce)

    def _announce(self, address: str) -> None:
        if settings.PRODUCTION:  # where output is collected, and each web process would void the others' link
            logger.info("Consilium is running at %s/", address)
            if not accounts.has_administrator():
                logger.warning("The site has no administrator. Run `consilium setup_link`.")
            return
        self.stdout.write(
            f"Consilium is running at {address}/ (Ctrl-C stops it). Data folder: {settings.DATA_FOLDER}"
        )
        if not accounts.has_administrator():
            link = address + reverse("setup", args=[links.issue(Link.Purpose.SETUP)])
            self.stdout.write(f"Open this link to create the administrator. It works once:\n\n    {link}\n")
        self.stdout.flush()
