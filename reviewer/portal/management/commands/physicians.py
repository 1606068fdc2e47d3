from argparse import ArgumentParser
from typing import Any

from reviewer.portal.commands import ConsiliumCommand, operator_of
from reviewer.runs.actions import add_physicians_run


class Command(ConsiliumCommand):
    help = "Make a reference run of the physicians' answers that came with HealthBench's cases."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--run", required=True, metavar="NAME")

    def run(self, **options: Any) -> None:
        run = add_physicians_run(name=options["run"], by=operator_of(options["project"]))
        self.stdout.write(f"Answers stored: {run.answers.count()}.")
