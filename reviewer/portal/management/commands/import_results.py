from argparse import ArgumentParser

from benchmark.formats import ResultsFile
from reviewer.portal.commands import ImportCommand
from reviewer.runs.imports.results import DEFAULT_JUDGE


class Command(ImportCommand):
    help = (
        "Load a model's answers and a judge's verdicts. Load them again with another --judge to add its"
        " verdicts."
    )
    expects = ResultsFile
    kind = "results"

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--run", required=True, metavar="NAME")
        parser.add_argument("--judge", default=DEFAULT_JUDGE, metavar="NAME")
        parser.add_argument(
            "--last-turn-is-answer",
            action="store_true",
            help="the file holds conversations, and the assistant's last turn in each is the answer",
        )
