import json
import tomllib
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from reviewer.audits.gates import lock_gate
from reviewer.portal.commands import ConsiliumCommand, operator_of
from reviewer.portal.model_commands import text_of
from reviewer.projects.errors import Refused


class Command(ConsiliumCommand):
    help = "Lock a release policy, from a TOML or JSON file. It cannot be changed afterwards."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("file", type=Path)
        parser.add_argument("--gate", required=True, metavar="NAME")

    def run(self, **options: Any) -> None:
        text = text_of(options["file"])
        try:
            terms = json.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise Refused(f"{options['file']}: {error}.") from None
        gate = lock_gate(name=options["gate"], terms=terms, by=operator_of(options["project"]))
        self.stdout.write(f"The gate “{gate.name}” is locked.")
