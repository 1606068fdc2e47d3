from argparse import ArgumentParser
from typing import Any

from reviewer.portal.commands import ConsiliumCommand, operator_of
from reviewer.runs import removal
from reviewer.runs.names import named
from reviewer.runs.visibility import visible_runs


class Command(ConsiliumCommand):
    help = "Remove a run that has no answers. What its calls cost stays in the budget."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--run", required=True, metavar="NAME")

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        run = named(visible_runs(operator, of_every_kind=True), options["run"], "run")
        removal.remove_run(run=run, by=operator)
        self.stdout.write(removal.run_removed(run))
