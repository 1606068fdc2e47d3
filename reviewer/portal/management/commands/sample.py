from argparse import ArgumentParser, ArgumentTypeError
from fractions import Fraction
from typing import Any

from benchmark.sampling import Allocation
from reviewer.audits.drawing import draw_audit
from reviewer.portal.commands import ConsiliumCommand, operator_of
from reviewer.runs.naming import named
from reviewer.runs.visibility import visible_runs
from reviewer.work import routing
from reviewer.work.shortages import shortages


def fraction(text: str) -> Fraction:
    try:
        return Fraction(text) if "/" in text else Fraction(str(round(float(text), 12)))
    except (ValueError, ZeroDivisionError):
        raise ArgumentTypeError(f"{text} is not a fraction such as 0.2") from None


class Command(ConsiliumCommand):
    help = "Draw a stratified sample of a run's answers, and route it to clinicians."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--audit", required=True, metavar="NAME")
        parser.add_argument("--run", required=True, metavar="NAME")
        parser.add_argument(
            "--judge", required=True, action="append", metavar="NAME", help="repeat it for a second judge"
        )
        parser.add_argument("--size", required=True, type=int, metavar="N")
        parser.add_argument("--seed", default="", metavar="TEXT", help="random unless given")
        parser.add_argument(
            "--double",
            type=fraction,
            default=Fraction(0),
            metavar="FRACTION",
            help="the share that two clinicians grade",
        )
        parser.add_argument(
            "--allocation", choices=[a.value for a in Allocation], default=Allocation.REVIEW.value
        )

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        run = named(visible_runs(operator), options["run"], "run")
        drawn = draw_audit(
            name=options["audit"],
            run=run,
            judges=[named(run.judges.all(), name, "judge of this run") for name in options["judge"]],
            size=options["size"],
            seed=options["seed"],
            double=options["double"],
            allocation=Allocation(options["allocation"]),
            by=operator,
        )
        routing.route(operator.project)
        self.warn(
            [*drawn.notices, *(s.sentence for s in shortages(operator.project) if s.cause.about_answers)]
        )
        self.stdout.write(f"Drew {drawn.sampled} answers with the seed {drawn.audit.frame.seed}.")
        for row in drawn.audit.waves.get().counts:
            self.stdout.write(f"  {row['stratum']}: {row['sampled']} of {row['size']}")
