from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from benchmark.providers.calls import Settings
from reviewer.audits.reports.judge_trials import graded_answers
from reviewer.portal.commands import audit_of
from reviewer.portal.model_commands import ModelCommand, text_of
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.runs import actions as run_actions
from reviewer.runs import definitions
from reviewer.runs.imports import waiting
from reviewer.runs.models import Operation
from reviewer.runs.names import named
from reviewer.runs.visibility import visible_runs


class Command(ModelCommand):
    help = "Have a model judge a run's answers, one criterion at a time. Run it again to resume."
    max_tokens, noun = definitions.VERDICT_TOKENS, "Verdicts"

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--judge", required=True, metavar="NAME")
        parser.add_argument(
            "--prompt",
            type=Path,
            metavar="FILE",
            help="your own prompt; it is versioned under the file's name",
        )
        parser.add_argument(
            "--current-rubrics", action="store_true", help="first move the run to corrected rubrics"
        )

        parser.add_argument(
            "--audit", metavar="NAME", help="judge only the answers that were graded in this audit"
        )

    def plan(
        self, operator: Member, settings: Settings, terms: definitions.Terms, options: dict[str, Any]
    ) -> Operation:
        waiting.collect(options["run"], operator)
        run, path = named(visible_runs(operator), options["run"], "run"), options["prompt"]
        if options["current_rubrics"]:
            run_actions.use_current_rubrics(run=run, by=operator)
        elif count := len(run_actions.corrected_rubrics(run)):
            self.warn([f"Cases that have a newer rubric: {count}. --current-rubrics moves the run to them."])
        prompt = definitions.save_prompt(name=path.stem, text=text_of(path), by=operator) if path else None
        audit = audit_of(operator, options["audit"]) if options["audit"] else None
        if audit and audit.frame.run_id != run.id:
            raise Refused(f"The audit “{audit.name}” is of another run.")
        return definitions.plan_judging(
            run=run,
            name=options["judge"],
            settings=settings,
            terms=terms,
            prompt=prompt,
            only=graded_answers(audit) if audit else None,
            by=operator,
        )
