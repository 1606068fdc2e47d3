from argparse import ArgumentParser

from benchmark.formats import GradesFile
from reviewer.portal.commands import ImportCommand


class Command(ImportCommand):
    help = "Load clinicians' grades: a table, a worksheet, or HealthBench's meta-evaluation file."
    expects = GradesFile
    kind = "grades"

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--audit", required=True, metavar="NAME")
        parser.add_argument(
            "--run",
            default="",
            metavar="NAME",
            help="the run that was graded; needed for an audit of two runs, or one that was not drawn here",
        )
        parser.add_argument(
            "--judge",
            default="",
            metavar="NAME",
            help="the judge to compare the grades with; needed for an audit that was not drawn here",
        )
