from argparse import ArgumentParser
from typing import Any

from reviewer.portal.commands import ConsiliumCommand, operator_of
from reviewer.runs import removal
from reviewer.runs.models import Judge
from reviewer.runs.names import named
from reviewer.runs.visibility import visible_runs


class Command(ConsiliumCommand):
    help = "Remove a judge that has given no verdict. What its calls cost stays in the budget."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--judge", required=True, metavar="NAME")
        parser.add_argument("--run", metavar="NAME", help="remove it only from this run")

    def run(self, **options: Any) -> None:
        operator, run = operator_of(options["project"]), None
        judge = named(Judge.objects.filter(project=operator.project), options["judge"], "judge")
        if options["run"] is not None:
            run = named(visible_runs(operator, of_every_kind=True), options["run"], "run")
        is_gone = removal.remove_judge(judge=judge, run=run, by=operator)
        self.stdout.write(removal.judge_removed(judge, is_gone))
