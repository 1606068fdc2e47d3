from argparse import ArgumentParser

from benchmark.formats import CriteriaFile
from reviewer.portal.commands import ImportCommand


class Command(ImportCommand):
    help = (
        "Load shared criteria from a table: criterion, points, and optionally axis, applies_to, never_event."
    )
    expects = CriteriaFile
    kind = "criteria"

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--as-rubrics",
            action="store_true",
            help="use the standing criteria alone as the rubric of cases that have no rubric and no"
            " submitted draft",
        )
