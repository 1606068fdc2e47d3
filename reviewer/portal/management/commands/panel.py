from argparse import ArgumentParser
from typing import Any

from reviewer.portal.commands import ConsiliumCommand, operator_of
from reviewer.runs.models import Judge
from reviewer.runs.names import named
from reviewer.runs.panels import form_panel


class Command(ConsiliumCommand):
    help = "Make a judge whose verdict is the majority of other judges'."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--name", required=True, help="a name for the new judge")
        parser.add_argument(
            "--judge",
            required=True,
            action="append",
            metavar="NAME",
            help="one of the judges that vote; repeat it for each",
        )

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        judges = [
            named(Judge.objects.filter(project=operator.project), name, "judge") for name in options["judge"]
        ]
        panel = form_panel(name=options["name"], judges=judges, by=operator)
        self.stdout.write(f"Runs that “{panel.name}” has judged: {panel.runs.count()}.")
