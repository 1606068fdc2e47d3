from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from benchmark.formats import CASE_FORMATS
from reviewer.audits.models import Audit
from reviewer.audits.sample_file import export_sample
from reviewer.folders import write_whole
from reviewer.portal.commands import ConsiliumCommand, edition_of, operator_of
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.rubrics import exporting
from reviewer.rubrics.provenance_file import export_provenance
from reviewer.runs.naming import named


class Command(ConsiliumCommand):
    help = "Write a project's cases or provenance, or an audit's sample, to a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("what", choices=["cases", "provenance", "sample"])
        parser.add_argument("--output", required=True, type=Path, metavar="FILE")
        parser.add_argument("--format", choices=CASE_FORMATS, help="for cases")
        parser.add_argument(
            "--edition",
            type=int,
            metavar="N",
            help="a frozen edition, not the cases as they stand",
        )
        parser.add_argument("--holdouts", action="store_true", help="include private holdouts")
        parser.add_argument("--audit", metavar="NAME", help="for a sample")

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        write = {"cases": self._cases, "provenance": self._provenance, "sample": self._sample}[
            options["what"]
        ]
        write_whole(options["output"], write(operator, options))
        self.stderr.write(f"Wrote {options['output']}.", style_func=str)

    def _cases(self, operator: Member, options: dict[str, Any]) -> bytes:
        if not options["format"]:
            raise Refused(f"Give --format: {' or '.join(CASE_FORMATS)}.")
        edition = edition_of(operator, options["edition"])
        export = exporting.prepare(
            format=options["format"], edition=edition, holdouts=options["holdouts"], by=operator
        )
        self.warn(export.notices)
        return exporting.release(export=export, by=operator)

    def _provenance(self, operator: Member, options: dict[str, Any]) -> bytes:
        return export_provenance(
            by=operator, edition=edition_of(operator, options["edition"]), holdouts=options["holdouts"]
        )

    def _sample(self, operator: Member, options: dict[str, Any]) -> bytes:
        if not options["audit"]:
            raise Refused("Give --audit, with the audit's name.")
        return export_sample(
            audit=named(Audit.objects.filter(project=operator.project), options["audit"], "audit"),
            by=operator,
        )
