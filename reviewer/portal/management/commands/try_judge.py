import json
from argparse import ArgumentParser
from typing import Any

from benchmark.audits import serialization
from reviewer.audits.reports import judge_trials
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.portal.commands import ConsiliumCommand, audit_of, operator_of
from reviewer.runs.names import named


class Command(ConsiliumCommand):
    help = (
        "Measure how well a judge agrees with an audit's clinicians, and print JSON. It must have"
        " judged the graded answers."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--audit", required=True, metavar="NAME")
        parser.add_argument("--judge", required=True, metavar="NAME")
        parser.add_argument(
            "--held-out",
            action="store_true",
            help="use the half of the audit's cases that is kept back for testing; each use is counted",
        )

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        audit = audit_of(operator, options["audit"])
        judge = named(audit.frame.run.judges.all(), options["judge"], "judge of this run")
        sampling_actions.record_look(audit=audit, by=operator)
        if options["held_out"]:
            found = judge_trials.TRIAL.validate_python(
                judge_trials.use_held_out(audit=audit, judge=judge, by=operator).figures
            )
        else:
            found = judge_trials.scored(Evidence(audit), judge, held_out=False)
        report = {
            **judge_trials.TRIAL.dump_python(found, mode="json"),
            "agreement": serialization.metrics(found.agreement),
            "part": "held_out" if options["held_out"] else "development",
            "held_out_uses": judge_trials.uses(audit).count(),
        }
        self.stdout.write(json.dumps(report, indent=2, allow_nan=False))
