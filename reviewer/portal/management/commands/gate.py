import json
import sys
from argparse import ArgumentParser
from typing import Any

from benchmark.gates.policy import Outcome
from reviewer.audits.gates.decisions import decide
from reviewer.audits.models import Gate
from reviewer.portal.commands import ConsiliumCommand, operator_of
from reviewer.runs.names import named
from reviewer.runs.visibility import visible_runs

# 1 and 2 are mistakes in the call.
EXIT_CODES = {Outcome.PASS: 0, Outcome.FAIL: 3, Outcome.NOT_ENOUGH_EVIDENCE: 4}


class Command(ConsiliumCommand):
    help = "Apply a gate to a run. Exits 0 for a pass, 3 for a fail, and 4 if there is not enough evidence."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--gate", required=True, metavar="NAME")
        parser.add_argument("--run", required=True, metavar="NAME")
        parser.add_argument("--json", action="store_true")

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        gate = named(Gate.objects.filter(project=operator.project), options["gate"], "gate")
        decision = decide(gate, named(visible_runs(operator), options["run"], "run"), operator)
        lines = [
            decision.sentence,
            *(f"  {r.outcome_label}: {r.label}. {r.reason}" for r in decision.requirements),
        ]
        self.warn(decision.cautions)
        self.stdout.write(
            json.dumps(decision.as_json(), indent=2, allow_nan=False) if options["json"] else "\n".join(lines)
        )
        if code := EXIT_CODES[decision.outcome]:
            sys.exit(code)
