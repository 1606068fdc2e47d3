from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from benchmark.formats import CASE_FORMATS
from reviewer.audits.bundling import export_bundle
from reviewer.audits.decisions import decide
from reviewer.audits.models import Gate
from reviewer.audits.report_file import export_report
from reviewer.audits.sample_file import export_sample
from reviewer.audits.worksheets import outside_worksheet
from reviewer.folders import write_whole
from reviewer.portal.commands import ConsiliumCommand, audit_of, edition_of, operator_of
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.rubrics import exporting
from reviewer.rubrics.provenance_file import export_provenance
from reviewer.runs.naming import named
from reviewer.runs.visibility import visible_runs


class Command(ConsiliumCommand):
    help = (
        "Write a project's cases or provenance, or an audit's sample, worksheet, report or bundle, to a file."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument(
            "what", choices=["cases", "provenance", "sample", "worksheet", "report", "bundle"]
        )
        parser.add_argument("--output", required=True, type=Path, metavar="FILE")
        parser.add_argument("--format", choices=CASE_FORMATS, help="for cases")
        parser.add_argument(
            "--edition",
            type=int,
            metavar="N",
            help="a frozen edition, not the cases as they stand",
        )
        parser.add_argument("--holdouts", action="store_true", help="include private holdouts")
        parser.add_argument("--audit", metavar="NAME")
        parser.add_argument("--gate", metavar="NAME", help="for a report on a gate, with --run")
        parser.add_argument("--run", metavar="NAME")
        parser.add_argument("--text", action="store_true", help="put case text in a report or a bundle")

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        write = getattr(self, f"_{options['what']}")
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
        return export_sample(audit=audit_of(operator, options["audit"]), by=operator)

    def _worksheet(self, operator: Member, options: dict[str, Any]) -> bytes:
        return outside_worksheet(audit=audit_of(operator, options["audit"]), by=operator)

    def _bundle(self, operator: Member, options: dict[str, Any]) -> bytes:
        return export_bundle(
            audit=audit_of(operator, options["audit"]), with_text=options["text"], by=operator
        )

    def _report(self, operator: Member, options: dict[str, Any]) -> bytes:
        if not options["gate"]:
            return export_report(
                audit=audit_of(operator, options["audit"]), with_text=options["text"], by=operator
            )
        if options["audit"] or not options["run"]:
            raise Refused("Give --gate with --run, and no --audit: a gate uses the run's largest audit.")
        gate = named(Gate.objects.filter(project=operator.project), options["gate"], "gate")
        decision = decide(gate, named(visible_runs(operator), options["run"], "run"), operator)
        return export_report(audit=decision.audit, decision=decision, with_text=options["text"], by=operator)
