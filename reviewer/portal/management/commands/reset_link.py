from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.urls import reverse

from reviewer.portal.commands import ConsiliumCommand, account_of
from reviewer.projects.auth.accounts import make_reset_link


class Command(ConsiliumCommand):
    help = "Make a link that sets a new password for an account. Its owner is told."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")

    def run(self, **options: Any) -> None:
        user = account_of(options["email"])
        path = reverse("set_password", args=[make_reset_link(user=user, by=None)])
        self.stdout.write((settings.PUBLIC_URL or "http://127.0.0.1:8000") + path)
