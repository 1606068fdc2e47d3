from typing import Any

from django.conf import settings
from django.urls import reverse

from reviewer.portal.commands import ConsiliumCommand
from reviewer.projects.auth import accounts, links
from reviewer.projects.errors import Refused
from reviewer.projects.models import Link


class Command(ConsiliumCommand):
    help = "Make the link that creates the first administrator."

    def run(self, **options: Any) -> None:
        if accounts.has_administrator():
            raise Refused("The site has an administrator. `reset_link EMAIL` lets them set a new password.")
        path = reverse("setup", args=[links.issue(Link.Purpose.SETUP)])
        self.stdout.write((settings.PUBLIC_URL or "http://127.0.0.1:8000") + path)
