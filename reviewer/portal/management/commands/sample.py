from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import fields
from fractions import Fraction
from typing import Any

from benchmark.audits.sampling import Allocation
from benchmark.audits.strata import SPLITS
from benchmark.formats.labels import stored_name
from reviewer.audits.reports.findings import receipts
from reviewer.audits.sampling import plan_text, planner
from reviewer.audits.sampling.actions import draw_audit
from reviewer.audits.sampling.choices import DEFAULTS, GRADERS, Choices, exact_share
from reviewer.audits.sampling.follow_up import route_and_warn
from reviewer.portal.commands import ConsiliumCommand, operator_of
from reviewer.projects.errors import Refused
from reviewer.projects.models import Project
from reviewer.runs.names import named
from reviewer.runs.visibility import visible_runs


def fraction(text: str) -> Fraction:
    try:
        return Fraction(text) if "/" in text else exact_share(float(text))
    except (ValueError, ZeroDivisionError):
        raise ArgumentTypeError(f"{text} is not a fraction such as 0.2") from None


class Command(ConsiliumCommand):
    help = "Draw a random sample of a run's answers, and give it to clinicians to grade."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--audit", required=True, metavar="NAME")
        parser.add_argument("--run", required=True, metavar="NAME")
        judges = parser.add_mutually_exclusive_group(required=True)
        judges.add_argument("--judge", action="append", metavar="NAME", help="repeat it for a second judge")
        judges.add_argument("--no-judge", action="store_true", help="score the run by clinicians alone")
        size = parser.add_mutually_exclusive_group(required=True)
        size.add_argument("--size", type=int, metavar="N")
        size.add_argument("--everything", action="store_true", help="grade every answer")
        size.add_argument(
            "--minutes", type=float, metavar="N", help="as many as clinicians can grade in that time"
        )
        parser.add_argument(
            "--dry-run",
            action="store_true",
            help="with --minutes, say what they can decide, and draw nothing",
        )
        parser.add_argument("--baseline", metavar="NAME", help="a second run, for a paired audit")
        parser.add_argument(
            "--draw-unchanged",
            dest="draws_unchanged",
            action="store_true",
            help="also draw pairs with the same words, which each run's own score needs",
        )
        parser.add_argument(
            "--seed",
            default=DEFAULTS.seed,
            metavar="TEXT",
            help="for the random draw; one is made unless given",
        )
        parser.add_argument(
            "--double",
            type=fraction,
            default=DEFAULTS.double,
            metavar="FRACTION",
            help="the share that several clinicians grade",
        )
        parser.add_argument(
            "--graders",
            type=int,
            choices=GRADERS,
            default=DEFAULTS.graders,
            help="how many clinicians grade each of those",
        )
        parser.add_argument(
            "--allocation",
            choices=[a.value for a in Allocation],
            default=DEFAULTS.allocation.value,
            help="what the sample is for: finding problems (review), or the most precise score (precision)",
        )
        parser.add_argument(
            "--by",
            dest="split",
            action="append",
            default=[],
            type=stored_name,
            choices=SPLITS,
            help=(
                "make a sampling group for each value of this (acuity is the urgency); repeat it to"
                " combine several"
            ),
        )
        parser.add_argument(
            "--stratum",
            dest="rules",
            action="append",
            default=[],
            metavar="RULE",
            help="a sampling group of your own, such as 'Teens: persona = teen, score <= 0.2'",
        )
        parser.add_argument(
            "--confirm",
            dest="confirmatory",
            action="append",
            default=[],
            metavar="LABEL=VALUE",
            help="a group of cases to test, such as persona=teen",
        )
        parser.add_argument(
            "--margin",
            type=float,
            default=DEFAULTS.margin,
            help="how far the judge's agreement (macro-F1) may fall short of clinicians' with each other",
        )
        parser.add_argument(
            "--decision-points",
            type=int,
            default=DEFAULTS.decision_points,
            metavar="K",
            help="how often you will decide on the result",
        )

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        run = named(visible_runs(operator), options["run"], "run")
        given = {field.name: options[field.name] for field in fields(Choices) if field.name in options}
        given["baseline"] = options["baseline"] and named(visible_runs(operator), options["baseline"], "run")
        judges = [named(run.judges.all(), name, "judge of this run") for name in options["judge"] or ()]
        if options["minutes"] is not None:
            plan = planner.plan_for_minutes(run, judges, options["minutes"], Choices(**given))
            self._tell(plan, operator.project, is_all=options["dry_run"])
        elif options["dry_run"]:
            raise Refused("--dry-run says what some minutes can decide, so it needs --minutes.")
        if options["dry_run"]:
            return
        drawn = draw_audit(
            name=options["audit"],
            run=run,
            judges=judges,
            minutes=options["minutes"],
            size=options["size"],
            choices=Choices(**given),
            by=operator,
        )
        self.warn([*drawn.notices, *route_and_warn(operator)])
        design = drawn.audit.frame.design
        self.stdout.write(
            f"Drew {drawn.sampled} {'pairs' if design.is_paired else 'answers'} with the seed {design.seed}."
        )
        for row in drawn.audit.waves.get().counts:
            # By its stored name, which the exported sample has and scripts read.
            self.stdout.write(f"  {row['stratum']}: {row['sampled']} of {row['size']}")
        self.stdout.write(f"Receipt for the design: {receipts(drawn.audit)['design']}")

    def _tell(self, plan: planner.Plan, project: Project, *, is_all: bool) -> None:
        """The real draw states its own size, which may differ by the earlier grades that it meets."""
        lines = [plan_text.size_sentence(plan)] if is_all else []
        lines += [
            plan.why_minutes,
            "It can tell:",
            *(f"  {line}" for line in plan_text.can_decide(plan, project)),
        ]
        lines += ["It cannot tell:", *(f"  {line}" for line in plan_text.cannot_decide(plan, project))]
        self.stdout.write("\n".join(lines))
