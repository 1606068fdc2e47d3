from argparse import ArgumentParser
from typing import Any

from reviewer.audits.gates.actions import retire_gate
from reviewer.audits.models import Gate
from reviewer.portal.commands import ConsiliumCommand, operator_of
from reviewer.runs.names import named


class Command(ConsiliumCommand):
    help = "Take a gate out of use for good. Its policy and its decisions stay on record."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--gate", required=True, metavar="NAME")

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        gate = named(Gate.objects.filter(project=operator.project), options["gate"], "gate")
        retire_gate(gate=gate, by=operator)
        self.stdout.write(f"The gate “{gate.name}” is retired.")
