import json
from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.management.base import CommandParser
from pydantic import BaseModel, TypeAdapter, ValidationError

from benchmark.providers.calls import Settings
from reviewer.audits.lessons import actions, comparison, drafts
from reviewer.audits.lessons.errors import Development
from reviewer.audits.reports.findings import Evidence
from reviewer.portal.commands import audit_of, operator_of
from reviewer.portal.model_commands import ModelCommand, text_of
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.runs import definitions
from reviewer.runs.models import Judge, Operation
from reviewer.runs.names import checked_name, named


class Note(BaseModel, extra="forbid"):
    criterion: str
    note: str
    draft: UUID | None = None


NOTES = TypeAdapter(list[Note])


class Command(ModelCommand):
    help = (
        "Make a new version of a judge from the development half of an audit's grades, and compare the two"
        " once on the held-out half. Run it again to resume."
    )
    max_tokens, noun = definitions.VERDICT_TOKENS, "Verdicts"

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> CommandParser:
        return super().create_parser(prog_name, subcommand, conflict_handler="resolve", **options)

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("--run", help=SUPPRESS)  # it is the audit's
        add("--model", metavar="PROVIDER/MODEL", help="by default the old judge's, where that last ran")
        add("--max-tokens", type=int, metavar="N")
        add("--judge", required=True, metavar="NAME", help="the one to improve")
        add("--as", required=True, metavar="NAME", help="the new version's name")
        add("--audit", required=True, metavar="NAME")
        notes = parser.add_mutually_exclusive_group()
        notes.add_argument(
            "--draft-notes",
            type=Path,
            metavar="FILE",
            help="only have the model draft notes, into a new file for you to read",
        )
        notes.add_argument("--notes", type=Path, metavar="FILE", help="the notes that you approve")
        add("--json", action="store_true")

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        self.audit = audit_of(operator, options["audit"])
        if options["run"] not in (None, self.audit.frame.run.name):
            raise Refused(f"The audit “{self.audit.name}” is of another run.")
        self.old = named(self.audit.frame.run.judges.all(), options["judge"], "judge of this run")
        approved = _read_notes(options["notes"]) if options["notes"] else []
        self.notes = [(one.criterion, one.note) for one in approved]
        name, path = checked_name(options["as"]), options["draft_notes"]
        if path:
            self._draft(operator, path, _with_defaults(options, self.old))
            return
        lesson = actions.made_already(audit=self.audit, judge=self.old, name=name, notes=self.notes)
        if lesson is None:
            drafts.require_standing({one.draft: one.criterion for one in approved if one.draft}, operator)
        if not (lesson and comparison.result_of(lesson)):
            self.call_model(operator, _with_defaults(options, lesson.judge if lesson else self.old))
            if options["dry_run"]:
                return
            lesson = self.audit.lessons.get(judge__name=name)
            comparison.compare(lesson=lesson, by=operator)
        found = comparison.as_json(lesson)
        self.warn(found["cautions"])
        if options["json"]:
            self.stdout.write(json.dumps(found, indent=2, allow_nan=False))
        else:
            self.stdout.write(found["comparison"]["conclusion"])
            self.stdout.write(
                f"Examples: {found['examples']}. Notes: {found['notes']}."
                f" Uses of the held-out half: {found['held_out_uses']}."
            )

    def plan(
        self, operator: Member, settings: Settings, terms: definitions.Terms, options: dict[str, Any]
    ) -> Operation:
        if options["draft_notes"]:
            return drafts.plan_drafts(
                audit=self.audit, judge=self.old, settings=settings, terms=terms, by=operator
            )
        return actions.improve_judge(
            audit=self.audit,
            judge=self.old,
            name=options["as"],
            settings=settings,
            terms=terms,
            notes=self.notes,
            by=operator,
        )

    def _draft(self, operator: Member, path: Path, options: dict[str, Any]) -> None:
        if path.exists():
            raise Refused(f"{path} exists, and may hold your edits. Name a new file.")
        self.call_model(operator, options)
        if options["dry_run"]:
            return
        development = Development(Evidence(self.audit), self.old)
        drafted = drafts.drafts_of(development).values()
        if not drafted:
            raise Refused("No note came back.")
        notes = [Note(criterion=draft.criterion.text, note=draft.text, draft=draft.id) for draft in drafted]
        path.write_bytes(NOTES.dump_json(notes, indent=2) + b"\n")
        self.stdout.write(
            f"Notes drafted by the model: {len(notes)}. Read {path}, correct or delete each, and approve the"
            " rest by running this again with --notes in place of --draft-notes."
        )


def _read_notes(path: Path) -> list[Note]:
    try:
        return NOTES.validate_json(text_of(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(
            f"note {part + 1}: " if isinstance(part, int) else f"{part}: " for part in first["loc"]
        )
        shape = '[{"criterion": "…", "note": "…"}]'
        raise Refused(f"{path}: {place}{first['msg']}. The file is JSON, as in {shape}.") from None


def _with_defaults(options: dict[str, Any], judge: Judge) -> dict[str, Any]:
    """Whatever is not given is as this judge has it. Another model of the same provider keeps its address."""
    settings = {"max_tokens": definitions.VERDICT_TOKENS, **judge.settings}
    filled = options | {key: value for key, value in settings.items() if options[key] in (None, "")}
    last = definitions.last_endpoint(judge)
    if not (last or options["model"]):
        raise Refused(f"The judge “{judge.name}” has called no model here. Give one with --model.")
    if last:
        provider, _, model = (options["model"] or f"{last.provider}/{settings['model']}").partition("/")
        if provider == last.provider and not options["base_url"]:
            provider, filled["base_url"] = (last.name, "") if last.name else (provider, last.base_url)
        filled["model"] = f"{provider}/{model}"
    return filled
