"""What the commands share: a ready database, the operator, and mistakes without tracebacks."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterable
from copy import copy
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from benchmark import formats
from benchmark.formats.fields import Field
from benchmark.formats.labels import stored_value
from benchmark.formats.records import Labels
from benchmark.notices import some_of
from benchmark.scores.scoring import Scoring
from reviewer.audits.models import Audit
from reviewer.portal import reading_options
from reviewer.portal.ops import database
from reviewer.portal.uploads import loader
from reviewer.projects import members, protocol
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member, Project, User
from reviewer.rubrics.models import Edition
from reviewer.runs.names import named
from reviewer.work.routing import router

# For the arguments that many commands take, wherever a command has nothing more particular to say.
_USUAL_HELP = {
    "project": "the project's short name, as in its web address",
    "run": "the run's name; a run is one chatbot's answers to the cases",
    "judge": "the judge's name; a judge is a model that checks answers against their rubrics",
    "audit": "the audit's name; in an audit, clinicians grade a sample of a run's answers",
    "gate": "the gate's name; a gate is a locked release policy",
    "json": "print JSON in place of text",
    "email": "the e-mail address that the account signs in with",
}


class ConsiliumCommand(BaseCommand):
    requires_system_checks: list[str] = []
    prepares_database = True
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"
    }  # fmt: skip

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        for argument in parser._actions:
            argument.help = argument.help or _USUAL_HELP.get(argument.dest)
        return parser

    def run(self, **options: Any) -> None:
        raise NotImplementedError

    def handle(self, *arguments: Any, **options: Any) -> None:
        try:
            if self.prepares_database:
                database.prepare()
            self.run(**options)
        except (Refused, formats.FormatError) as error:
            raise CommandError(str(error)) from None
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {error}") from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise CommandError(f"{error.filename or 'Error'}: {error.strerror}.") from None

    def warn(self, notices: Iterable[str]) -> None:
        for notice in notices:
            self.stderr.write(f"Warning: {notice}", style_func=self.style.WARNING)


def account_of(email: str) -> User:
    if email.isprintable() and (user := User.objects.filter(email=email.strip().lower()).first()):
        return user
    raise Refused(f"There is no account for {email}.")


def operator_of(slug: str) -> Member:
    if project := _stored_project(slug):
        return members.operator(project)
    slugs = some_of(Project.objects.order_by("slug").values_list("slug", flat=True)) or "none"
    raise Refused(f"There is no project “{slug}”. There are: {slugs}.")


def edition_of(operator: Member, number: int | None) -> Edition | None:
    edition = Edition.objects.filter(project=operator.project, number=number or 0).first()
    if number is not None and edition is None:
        raise Refused(f"There is no edition {number}.")
    return edition


def audit_of(operator: Member, name: str | None) -> Audit:
    if not name:
        raise Refused("Give --audit, with the audit's name.")
    return named(Audit.objects.filter(project=operator.project), name, "audit")


_HOLDS = {
    formats.CasesFile: "This file holds cases and no answers. Load it with import_cases.",
    formats.ResultsFile: "This file holds a model's results. Load it with import_results.",
    formats.GradesFile: "This file holds clinicians' grades. Load it with import_grades.",
    formats.CriteriaFile: "This file holds shared criteria. Load it with import_criteria.",
    formats.LogsFile: "This file holds a chatbot's logs. Load it with import_logs.",
}


class ImportCommand(ConsiliumCommand):
    expects: type[formats.File]
    kind: str

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "project", help="the project's short name; if there is no such project, it is created"
        )
        parser.add_argument("file", type=Path, help="a spreadsheet, JSON or JSONL file; it may be zipped")
        parser.add_argument(
            "--dry-run", action="store_true", help="say what would happen, and change nothing"
        )
        reading_options.add_arguments(parser, self.kind)
        if self.expects is formats.CriteriaFile:
            return
        if self.expects not in (formats.GradesFile, formats.LogsFile):
            parser.add_argument(
                "--scoring",
                choices=[rule.value for rule in Scoring],
                default="",
                help="the scoring rule, for a project that is created or has no results yet",
            )
        parser.add_argument(
            "--acuity",
            "--urgency",
            default="",
            metavar="URGENCY",
            help="the urgency of cases that name none: emergency, serious or everyday",
        )
        parser.add_argument(
            "--persona",
            default="",
            help="who is asking, in cases that do not say: adult, teen, clinician or caregiver",
        )
        parser.add_argument("--language", default="", help="the language of cases that name none, such as en")
        parser.add_argument("--theme", default="", help="the theme of cases that name none")

    def run(self, **options: Any) -> None:
        reading = reading_options.reading_of(options, self.kind)
        try:
            file = reading_options.read(options["file"], reading, _stored_project(options["project"]))
            if not isinstance(file, self.expects):
                raise Refused(_HOLDS[type(file)])
            take = _check if options["dry_run"] else _load
            loaded = take(options["project"], file, _choices(options))
        except (Refused, formats.FormatError) as error:
            raise Refused(*reading_options.with_options(error.problems), "Nothing was imported.") from None
        self.warn(reading_options.with_options(loaded.notices))
        if options["dry_run"]:
            self.stdout.write(f"Dry run, nothing was changed. {loaded.summary}")
        else:
            self.stdout.write(loaded.summary)
            project = operator_of(options["project"]).project
            reading_options.remember(options["file"], reading, project)
            router.route(project)


def _choices(options: dict[str, Any]) -> dict[str, Any]:
    """Those of `loader.Choices` that the command has."""
    names = ("run", "judge", "audit", "scoring", "as_rubrics", "two_clinicians")
    choices = {name: options[name] for name in names if name in options}
    if "language" in options:
        choices["defaults"] = Labels(
            language=Field(options["language"], "--language").language(),
            acuity=stored_value("acuity", Field(options["acuity"], "--acuity").label()),
            persona=Field(options["persona"], "--persona").label(),
            theme=Field(options["theme"], "--theme").label(),
        )
    return choices


def _stored_project(slug: str) -> Project | None:
    return Project.objects.filter(slug=slug).first() if slug.isprintable() else None


def _preset(file: formats.File, scoring: str) -> str:
    """For a new project. A benchmark's file brings its axes, whichever rule is to score it."""
    is_generic = isinstance(file, formats.CasesFile | formats.ResultsFile) and not file.has_own_rule
    return scoring if scoring and is_generic else file.preset


def _operator_of_new(slug: str, file: formats.File, scoring: str) -> Member:
    """Neither it nor its project is saved."""
    project = protocol.unsaved_project(slug=slug, name=slug, preset=_preset(file, scoring))
    project.scoring = scoring or project.scoring
    return members.reading_operator(project)


def _check(slug: str, file: formats.File, choices: dict[str, Any]) -> loader.Loaded:
    project, scoring = _stored_project(slug), choices.get("scoring", "")
    operator = members.reading_operator(project) if project else _operator_of_new(slug, file, scoring)
    return loader.check(file=file, by=operator, **choices)


def _load(slug: str, file: formats.File, choices: dict[str, Any]) -> loader.Loaded:
    if project := _stored_project(slug):
        return loader.load(file=file, by=members.operator(project), **choices)
    scoring = choices.get("scoring", "")
    preset, operator = _preset(file, scoring), _operator_of_new(slug, file, scoring)

    def with_its_project(store: Callable[[], loader.Loaded]) -> loader.Loaded:
        """In one transaction, so that a file that is refused leaves no project behind."""
        project = copy(operator.project)
        project.scoring = preset
        stored = protocol.store_project(project=project, preset=preset, by=None, its_operator=copy(operator))
        if scoring not in ("", preset):
            protocol.change_settings(scoring=scoring, by=stored)
        return store()

    return loader.load_within(with_its_project, file=file, by=operator, **choices)
