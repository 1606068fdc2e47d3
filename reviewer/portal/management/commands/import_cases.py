from argparse import ArgumentParser

from benchmark.formats import CasesFile
from reviewer.portal.commands import ImportCommand


class Command(ImportCommand):
    help = "Load conversations, with or without rubrics."
    expects = CasesFile
    kind = "cases"

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--two-clinicians",
            action="store_true",
            help="have two clinicians agree the project's rubrics, with no third-party adjudication",
        )
