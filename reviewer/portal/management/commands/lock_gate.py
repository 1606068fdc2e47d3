import json
import tomllib
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from reviewer.audits.gates.actions import already_locked, checked_policy, lock_gate
from reviewer.audits.gates.forecasts import USUAL_HOURS, forecast
from reviewer.portal.commands import ConsiliumCommand, operator_of
from reviewer.portal.model_commands import text_of
from reviewer.projects.errors import Refused


class Command(ConsiliumCommand):
    help = (
        "Make a gate by locking a release policy, from a TOML or JSON file. It cannot be changed afterwards."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("file", type=Path)
        parser.add_argument("--gate", required=True, metavar="NAME")
        parser.add_argument(
            "--hours",
            type=float,
            default=USUAL_HOURS,
            help=f"clinician-hours for each release, for the forecast (default {USUAL_HOURS})",
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="say what it could decide, and lock nothing"
        )

    def run(self, **options: Any) -> None:
        text = text_of(options["file"])
        try:
            terms = json.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise Refused(f"{options['file']}: {error}.") from None
        operator = operator_of(options["project"])
        policy = checked_policy(operator.project, terms)
        already_locked(operator.project, options["gate"], policy)
        found = forecast(policy, options["hours"], operator)
        lines = [*found.notes, *(f"{o.label}\n  {o.sentence}\n  {o.note}" for o in found.outlooks)]
        self.warn(found.warnings)
        if options["dry_run"]:
            self.stdout.write("\n".join([*lines, "Nothing was locked."]))
            return
        self.stderr.write("\n".join(lines), style_func=str)
        gate = lock_gate(name=options["gate"], terms=policy, by=operator)
        self.stdout.write(f"The gate “{gate.name}” is locked.")
