from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from benchmark.bundles.format import unpacked
from benchmark.formats import CASE_FORMATS
from reviewer.audits.models import Gate
from reviewer.portal.commands import ConsiliumCommand, audit_of, edition_of, operator_of
from reviewer.portal.exports import actions, catalogue
from reviewer.portal.exports.plans import CHOICES, FLAGS, DocumentPlan, TablePlan, Wanted
from reviewer.projects.errors import Refused
from reviewer.projects.events import first_broken_event
from reviewer.projects.models import Member
from reviewer.runs.models import Judge
from reviewer.runs.names import named
from reviewer.runs.visibility import visible_runs
from reviewer.whole_files import write_whole, writing_whole


class Command(ConsiliumCommand):
    help = "Write a project's records, an audit's files, or the whole project's archive, to a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("what", choices=list(catalogue.KINDS))
        parser.add_argument("--output", required=True, type=Path, metavar="FILE")
        parser.add_argument(
            "--format",
            choices=[*catalogue.TABLE_FORMATS, *CASE_FORMATS],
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
        parser.add_argument(
            "--text", action="store_true", help="put case text in a report, a bundle or a pack for a paper"
        )

    def run(self, **options: Any) -> None:
        operator, output = operator_of(options["project"]), options["output"]
        wanted = _wanted(operator, options)
        plan = actions.prepare(wanted, operator)
        self.warn(plan.notices)
        # Two kinds come with a hash, which the person must keep apart from the file.
        if wanted.what == "archive":
            self._write_archive(wanted, plan, output, operator)
        elif wanted.what == "bundle":
            bundle = actions.read(wanted=wanted, plan=plan, by=operator)
            self.stderr.write(f"The bundle's own receipt: {unpacked(bundle)[0].head}", style_func=str)
            write_whole(output, bundle)
        else:
            with writing_whole(output) as file:
                actions.write(wanted=wanted, plan=plan, file=file, by=operator)
        self.stderr.write(f"Wrote {output}.", style_func=str)

    def _write_archive(
        self, wanted: Wanted, plan: TablePlan | DocumentPlan, output: Path, by: Member
    ) -> None:
        if broken := first_broken_event(by.project_id):
            self.warn([f"The project's log breaks at event {broken}, so no site will import this archive."])
        with writing_whole(output, mode=0o600) as file:
            fingerprint = actions.write(wanted=wanted, plan=plan, file=file, by=by)
        self.warn(
            ["It holds real names, private holdouts and unfinished work. Guard it as you do the database."]
        )
        went_to_a_device = not output.is_file() or output.parts[1:2] == ("dev",)
        stream = self.stderr if went_to_a_device else self.stdout  # the device may be standard output itself
        stream.write(fingerprint or "")


def _wanted(operator: Member, options: dict[str, Any]) -> Wanted:
    what, project = options["what"], operator.project
    kind = catalogue.KINDS[what]
    for name in (*CHOICES, *FLAGS):
        if options[name] and name not in (*kind.choices, *kind.flags):
            raise Refused(f"--{name} does not apply to an export of {what}.")
    if kind.feature and not project.uses(kind.feature):
        raise Refused(f"This project has no {what}, because “{kind.feature.label}” is switched off.")
    run, judge, audit, gate = (options[name] for name in ("run", "judge", "audit", "gate"))
    if "gate" in kind.choices and not gate:
        run = None  # it only says which run a gate decides on
    return Wanted(
        what,
        _format(what, options["format"], options["output"]),
        edition=edition_of(operator, options["edition"]) if "edition" in kind.choices else None,
        run=named(visible_runs(operator), run, "run") if run else None,
        judge=named(Judge.objects.filter(project=project), judge, "judge") if judge else None,
        audit=audit_of(operator, audit) if audit else None,
        gate=named(Gate.objects.filter(project=project), gate, "gate") if gate else None,
        **{flag: options[flag] for flag in FLAGS},
    )


def _format(what: str, given: str | None, output: Path) -> str:
    kind = catalogue.KINDS[what]
    if len(kind.formats) == 1:
        (only,) = kind.formats
        if given not in (None, only):
            raise Refused(f"The {what} is always written as {only}. Leave out --format.")
        return only
    ending = output.suffix.lower().removeprefix(".")
    format = given or (ending if ending in kind.formats else kind.default_format)
    if not format:
        raise Refused(f"Give --format: {', '.join(kind.formats)}.")
    return format
