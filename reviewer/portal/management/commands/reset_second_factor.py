from argparse import ArgumentParser
from typing import Any

from reviewer.portal.commands import ConsiliumCommand
from reviewer.projects.errors import Refused
from reviewer.projects.models import User
from reviewer.projects.signing_in import factors


class Command(ConsiliumCommand):
    help = "Remove an account's second factor. Its owner is signed out, and told."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")

    def run(self, **options: Any) -> None:
        user = User.objects.filter(email=options["email"].strip().lower()).first()
        if user is None:
            raise Refused(f"There is no account for {options['email']}.")
        factors.reset(user=user, by=None)
        self.stdout.write(f"The second factor of {user.email} is removed.")
