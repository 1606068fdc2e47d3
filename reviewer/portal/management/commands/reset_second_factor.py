from argparse import ArgumentParser
from typing import Any

from reviewer.portal.commands import ConsiliumCommand, account_of
from reviewer.projects.auth import factors


class Command(ConsiliumCommand):
    help = "Remove an account's second factor. Its owner is signed out, and told."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")

    def run(self, **options: Any) -> None:
        user = account_of(options["email"])
        factors.reset(user=user, by=None)
        self.stdout.write(f"The second factor of {user.email} is removed.")
