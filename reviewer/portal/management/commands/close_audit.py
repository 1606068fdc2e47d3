from argparse import ArgumentParser
from typing import Any

from reviewer.audits.reports.findings import receipts
from reviewer.audits.sampling.actions import close_audit
from reviewer.portal.commands import ConsiliumCommand, audit_of, operator_of


class Command(ConsiliumCommand):
    help = (
        "Close an audit: take back unfinished grading, and make its grades final. Prints its receipt, a"
        " hash that `verify --expect` can later check a bundle against."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--audit", required=True, metavar="NAME")

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        audit = audit_of(operator, options["audit"])
        close_audit(audit=audit, by=operator)
        self.stdout.write(str(receipts(audit)["closing"]))
