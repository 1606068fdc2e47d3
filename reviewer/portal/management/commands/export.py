from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmark.bundles.format import unpacked
from benchmark.formats import CASE_FORMATS
from reviewer.audits.exports.bundle import export_bundle
from reviewer.audits.exports.report import export_report
from reviewer.audits.exports.sample import export_sample
from reviewer.audits.exports.worksheets import outside_worksheet
from reviewer.audits.gates.decisions import decide
from reviewer.audits.models import Gate
from reviewer.folders import write_whole, writing_whole
from reviewer.portal.archive.exporter import write_archive
from reviewer.portal.commands import ConsiliumCommand, audit_of, edition_of, operator_of
from reviewer.portal.exports import catalogue
from reviewer.portal.exports.plans import Wanted
from reviewer.projects.errors import Refused
from reviewer.projects.events import first_broken_event
from reviewer.projects.models import Member
from reviewer.runs.models import Judge
from reviewer.runs.names import named
from reviewer.runs.visibility import visible_runs

# The files that have one form: its name, and the options that they take.
FILES = {
    "sample": ("csv", {"audit"}),
    "worksheet": ("xlsx", {"audit"}),
    "report": ("html", {"audit", "gate", "run", "text"}),
    "bundle": ("zip", {"audit", "text"}),
    "archive": ("zip", set[str]()),
}
OPTIONS = ("edition", "run", "judge", "audit", "gate", "holdouts", "names", "text")


class Command(ConsiliumCommand):
    help = "Write a project's records, an audit's files, or the whole project's archive, to a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("what", choices=[*catalogue.KINDS, *FILES])
        parser.add_argument("--output", required=True, type=Path, metavar="FILE")
        parser.add_argument(
            "--format",
            choices=[*catalogue.FORMATS, *CASE_FORMATS],
            help="by default, as the file's name ends",
        )
        parser.add_argument(
            "--edition", type=int, metavar="N", help="a frozen edition, not the cases as they stand"
        )
        parser.add_argument("--run", metavar="NAME")
        parser.add_argument("--judge", metavar="NAME")
        parser.add_argument("--audit", metavar="NAME")
        parser.add_argument("--gate", metavar="NAME", help="for a report on a gate, with --run")
        parser.add_argument("--holdouts", action="store_true", help="include private holdouts")
        parser.add_argument("--names", action="store_true", help="people's names, not their pseudonyms")
        parser.add_argument("--text", action="store_true", help="put case text in a report or a bundle")

    def run(self, **options: Any) -> None:
        operator, what, output = operator_of(options["project"]), options["what"], options["output"]
        format, usable = FILES.get(what) or (None, {*catalogue.KINDS[what].choices, "holdouts", "names"})
        for name in (name for name in OPTIONS if options[name] and name not in usable):
            raise Refused(f"--{name} does not apply to an export of {what}.")
        if format and options["format"] not in (None, format):
            raise Refused(f"The {what} is always written as {format}. Leave out --format.")
        if what == "archive":
            self._archive(operator, output)
        else:
            write_whole(output, getattr(self, f"_{what}" if format else "_records")(operator, options))
        self.stderr.write(f"Wrote {output}.", style_func=str)

    def _records(self, operator: Member, options: dict[str, Any]) -> Iterator[bytes]:
        what, run, judge = options["what"], options["run"], options["judge"]
        if (feature := catalogue.KINDS[what].feature) and not operator.project.uses(feature):
            raise Refused(f"This project has no {what}, because “{feature.label}” is switched off.")
        formats, ending = catalogue.KINDS[what].formats, options["output"].suffix.lower()[1:]
        format = options["format"] or (ending if ending in formats else "jsonl" * (what == "provenance"))
        if not format:
            raise Refused(f"Give --format: {', '.join(formats)}.")
        wanted = Wanted(
            what,
            format,
            edition=edition_of(operator, options["edition"]),
            run=named(visible_runs(operator), run, "run") if run else None,
            judge=named(Judge.objects.filter(project=operator.project), judge, "judge") if judge else None,
            audit=audit_of(operator, options["audit"]) if options["audit"] else None,
            holdouts=options["holdouts"],
            names=options["names"],
        )
        plan = catalogue.prepare(wanted, operator)
        self.warn(plan.notices)
        return catalogue.release(wanted=wanted, plan=plan, by=operator)

    def _archive(self, operator: Member, output: Path) -> None:
        if broken := first_broken_event(operator.project_id):
            self.warn([f"The project's log breaks at event {broken}, so no site will import this archive."])
        with writing_whole(output, mode=0o600) as file:
            fingerprint = write_archive(file=file, by=operator)
        self.warn(
            ["It holds real names, private holdouts and unfinished work. Guard it as you do the database."]
        )
        # If it went to a device, that may be standard output itself.
        (self.stdout if output.is_file() and output.parts[1:2] != ("dev",) else self.stderr).write(
            fingerprint
        )

    def _sample(self, operator: Member, options: dict[str, Any]) -> bytes:
        return export_sample(audit=audit_of(operator, options["audit"]), by=operator)

    def _worksheet(self, operator: Member, options: dict[str, Any]) -> bytes:
        return outside_worksheet(audit=audit_of(operator, options["audit"]), by=operator)

    def _bundle(self, operator: Member, options: dict[str, Any]) -> bytes:
        made = export_bundle(
            audit=audit_of(operator, options["audit"]), with_text=options["text"], by=operator
        )
        self.stderr.write(f"The bundle's own receipt: {unpacked(made)[0].head}", style_func=str)
        return made

    def _report(self, operator: Member, options: dict[str, Any]) -> bytes:
        if not options["gate"]:
            return export_report(
                audit=audit_of(operator, options["audit"]), with_text=options["text"], by=operator
            )
        if options["audit"] or not options["run"]:
            raise Refused("Give --gate with --run, and no --audit: a gate chooses the audit itself.")
        gate = named(Gate.objects.filter(project=operator.project), options["gate"], "gate")
        decision = decide(gate, named(visible_runs(operator), options["run"], "run"), operator)
        return export_report(audit=decision.audit, decision=decision, with_text=options["text"], by=operator)
