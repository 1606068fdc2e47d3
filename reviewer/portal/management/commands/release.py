import json
import sys
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from benchmark.providers.calls import Settings
from reviewer.audits.gates.decisions import check_applies
from reviewer.audits.models import Gate
from reviewer.audits.releases import clinician_work, markdown, steps
from reviewer.audits.releases.actions import record_release
from reviewer.audits.releases.report import ReleaseReport
from reviewer.audits.sampling.workload import check_minutes
from reviewer.portal.commands import operator_of
from reviewer.portal.management.commands.gate import EXIT_CODES
from reviewer.portal.model_commands import ModelCommand, text_of
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.runs import definitions, endpoints
from reviewer.runs.models import Endpoint, Judge, Operation, Run
from reviewer.runs.names import checked_name, named
from reviewer.runs.visibility import visible_runs


class Command(ModelCommand):
    help = (
        "Check a release: generate, judge, compare with the baseline, ask clinicians to grade as much as"
        " their minutes allow, and apply the gate. Run it again to resume, or to decide afresh. It exits as"
        " “gate” does."
    )
    takes_chatbots, needs_a_model = True, False
    max_tokens, noun = definitions.ANSWER_TOKENS, "Answers"

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("--gate", required=True, metavar="NAME")
        add(
            "--minutes",
            type=float,
            metavar="N",
            help="clinicians' time for this release, in all; raise it to ask for more",
        )
        add("--samples", type=int, metavar="N", help="answers for each case; as in the baseline unless given")
        add("--system-prompt", type=Path, metavar="FILE")
        add("--judge", default="", metavar="NAME", help="if the gate names none")
        add(
            "--judge-model",
            default="",
            metavar="PROVIDER/MODEL",
            help="to define the judge, or to call it elsewhere than last time",
        )
        add("--judge-base-url", default="", metavar="URL")
        add("--judge-max-cost", type=float, metavar="USD", help="a hard cap on judging each run")
        add("--json", action="store_true")

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        gate = self.gate = named(Gate.objects.filter(project=operator.project), options["gate"], "gate")
        name = options["run"] = checked_name(options["run"])
        check_applies(gate, Run.objects.filter(project=operator.project, name=name).first())
        check_minutes(options["minutes"] or 0)
        judge_name = steps.judge_name_for(gate, name, options["judge"])
        elsewhere = self._judge_model(judge_name, operator, options)
        judge = None if elsewhere else steps.check_judge(judge_name, name, "", operator)

        if options["chatbot"] or options["model"]:
            self.call_model(operator, options)
        else:
            self._generated(operator, name)
        if options["dry_run"]:
            judging = f"“{judge_name}” would judge it, which is not counted here. " if judge_name else ""
            self.stdout.write(f"{judging}Nothing was called, asked or decided.")
            return
        run = self._generated(operator, name)
        if elsewhere:
            endpoint, settings = elsewhere
            terms = definitions.Terms(
                endpoint, max_cost=options["judge_max_cost"], at_listed_prices=self.at_listed_prices
            )
            planned = partial(
                definitions.plan_judging,
                run=run,
                name=judge_name,
                settings=settings,
                terms=terms,
                by=operator,
            )
            judge = self.carry_out(operator, planned, retry=options["retry"]).judge
        release = record_release(gate=gate, run=run, judge=judge, minutes=options["minutes"], by=operator)
        # The run is gone through again, for answers that came late and verdicts that were given up on.
        own = (
            [(run, one) for one in steps.called_for(judge) if run.operations.filter(judge=one).exists()]
            if judge and not elsewhere and not run.is_erased
            else []
        )
        for judged, one in dict.fromkeys([*own, *steps.judgings_due(release)]):
            endpoint = elsewhere[0] if elsewhere else steps.endpoint_for(one, "", operator)
            terms = definitions.Terms(
                endpoint, max_cost=options["judge_max_cost"], at_listed_prices=self.at_listed_prices
            )
            self.carry_out(
                operator, partial(steps.plan_judging, judged, one, terms, operator), retry=options["retry"]
            )
        clinician_work.ask(release, operator)
        self._tell(ReleaseReport(release, operator), as_json=options["json"])

    def plan(
        self, operator: Member, settings: Settings, terms: definitions.Terms, options: dict[str, Any]
    ) -> Operation:
        pattern = steps.pattern_for(self.gate, options["run"])
        return definitions.plan_run(
            name=options["run"],
            settings=settings,
            terms=terms,
            samples=pattern.samples if options["samples"] is None else options["samples"],
            cases=pattern.cases,
            system_prompt=text_of(options["system_prompt"]).strip() if options["system_prompt"] else "",
            by=operator,
        )

    def _judge_model(
        self, name: str, operator: Member, options: dict[str, Any]
    ) -> tuple[Endpoint, Settings] | None:
        """Where the judge is to be called, and how, if the options say."""
        known = Judge.objects.filter(project=operator.project, name=name).first()
        if not options["judge_model"]:
            if options["judge_base_url"]:
                raise Refused("--judge-base-url needs --judge-model.")
            if name and not known:
                raise Refused(f"There is no judge “{name}” yet. Define it with --judge-model PROVIDER/MODEL.")
            return None
        if not name:
            raise Refused("The gate names no judge, so --judge-model needs --judge NAME.")
        provider, _, model = options["judge_model"].partition("/")
        if known and known.settings.get("model") != model:
            raise Refused(f"The judge “{name}” is not the model “{model}”. Leave out --judge-model.")
        endpoint = endpoints.for_command(
            provider=provider, base_url=options["judge_base_url"], concurrency=None, per_minute=None
        )
        settings = Settings(**known.settings) if known else Settings(model, definitions.VERDICT_TOKENS)
        definitions.check_terms(settings, definitions.Terms(endpoint), operator)
        return endpoint, settings

    def _generated(self, operator: Member, name: str) -> Run:
        run = visible_runs(operator).filter(name=name).first()
        generation = run and steps.generation_of(run)
        if run is None or (generation and generation.state != Operation.State.DONE):
            raise Refused(f"The run “{name}” does not have its answers yet. Give --chatbot or --model.")
        return run

    def _tell(self, report: ReleaseReport, *, as_json: bool) -> None:
        if report.decision is None:
            raise Refused(f"{report.state.label}. {report.problem}")
        summary = markdown.summary(report)
        data = {**report.as_json(), "summary": summary}
        self.stdout.write(json.dumps(data, indent=2, allow_nan=False) if as_json else summary)
        if code := EXIT_CODES[report.decision.outcome]:
            sys.exit(code)
