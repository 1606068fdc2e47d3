from argparse import ArgumentParser
from typing import Any

from reviewer.audits.sampling.actions import top_up
from reviewer.audits.sampling.follow_up import route_and_warn
from reviewer.portal.commands import ConsiliumCommand, audit_of, operator_of


class Command(ConsiliumCommand):
    help = "Draw more answers for an open audit, with the same seed and sampling groups."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--audit", required=True, metavar="NAME")
        parser.add_argument(
            "--size",
            required=True,
            type=int,
            metavar="N",
            help="how many answers the audit should have in all",
        )

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        audit = audit_of(operator, options["audit"])
        drawn = top_up(audit=audit, size=options["size"], by=operator)
        self.warn([*drawn.notices, *route_and_warn(operator)])
        self.stdout.write(f"Drew {drawn.sampled} more answers.")
