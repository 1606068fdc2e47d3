from argparse import ArgumentParser
from typing import Any

from reviewer.audits.drawing import top_up
from reviewer.audits.models import Audit
from reviewer.portal.commands import ConsiliumCommand, operator_of
from reviewer.runs.naming import named
from reviewer.work import routing


class Command(ConsiliumCommand):
    help = "Draw more answers for an open audit, with its seed and strata."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--audit", required=True, metavar="NAME")
        parser.add_argument("--size", required=True, type=int, metavar="N", help="the new total")

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        audit = named(Audit.objects.filter(project=operator.project), options["audit"], "audit")
        drawn = top_up(audit=audit, size=options["size"], by=operator)
        routing.route(operator.project)
        self.warn(drawn.notices)
        self.stdout.write(f"Drew {drawn.sampled} more answers.")
