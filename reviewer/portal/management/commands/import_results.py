from argparse import ArgumentParser

from benchmark.formats import ResultsFile
from reviewer.portal.commands import ImportCommand
from reviewer.runs.importing import DEFAULT_JUDGE


class Command(ImportCommand):
    help = (
        "Load a model's answers and a judge's verdicts. Load them again with another --judge to add its"
        " verdicts."
    )
    expects = ResultsFile
    otherwise = "This file holds cases and no answers. Load it with import_cases."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--run", required=True, metavar="NAME")
        parser.add_argument("--judge", default=DEFAULT_JUDGE, metavar="NAME")
