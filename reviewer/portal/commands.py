"""What the commands share: a ready database, the operator, and mistakes without tracebacks."""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError, transaction

from benchmark import formats
from benchmark.formats.fields import Field
from benchmark.formats.records import Labels
from benchmark.scores.scoring import Scoring
from reviewer.audits.models import Audit
from reviewer.portal import reading_options
from reviewer.portal.ops import database
from reviewer.portal.uploads import loader
from reviewer.projects import members, protocol
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member, Project, User
from reviewer.rubrics.models import Edition
from reviewer.rubrics.rounds import team_size
from reviewer.runs.names import named
from reviewer.work.routing import router


class ConsiliumCommand(BaseCommand):
    requires_system_checks: list[str] = []
    prepares_database = True
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"
    }  # fmt: skip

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
    if slug.isprintable() and (project := Project.objects.filter(slug=slug).first()):
        return members.operator(project)
    slugs = ", ".join(Project.objects.order_by("slug").values_list("slug", flat=True)) or "none"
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
        parser.add_argument("project", help="the project's slug; a missing project is created")
        parser.add_argument("file", type=Path)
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
        for label in ("acuity", "persona", "language", "theme"):
            parser.add_argument(f"--{label}", default="", help=f"the {label} of cases that name none")

    def run(self, **options: Any) -> None:
        try:
            with transaction.atomic():
                member, loaded = self._load(options)
                transaction.set_rollback(options["dry_run"])
        except (Refused, formats.FormatError) as error:
            raise Refused(*reading_options.with_options(error.problems), "Nothing was imported.") from None
        self.warn(reading_options.with_options(loaded.notices))
        self.stdout.write(
            f"Dry run, nothing was changed. {loaded.summary}" if options["dry_run"] else loaded.summary
        )
        if not options["dry_run"]:
            router.route(member.project)

    def _choose_two(self, member: Member) -> None:
        effect = team_size.choose_team_size(two_person=True, by=member)
        if begun := effect.drafted + effect.merging:
            self.warn(
                [
                    f"Rounds that have a submitted draft, and still need three clinicians: {begun}. The"
                    " project's settings can start them again with two. No draft is lost."
                ]
            )

    def _load(self, options: dict[str, Any]) -> tuple[Member, loader.Loaded]:
        file = reading_options.read(options, self.kind)
        if not isinstance(file, self.expects):
            raise Refused(_HOLDS[type(file)])
        slug, scoring = options["project"], options.get("scoring", "")
        if slug.isprintable() and Project.objects.filter(slug=slug).exists():
            member = operator_of(slug)
        else:
            # A benchmark's file brings its axes, whichever rule is to score it.
            is_generic = isinstance(file, formats.CasesFile | formats.ResultsFile) and not file.has_own_rule
            preset = scoring if scoring and is_generic else file.preset
            member = protocol.create_project(slug=slug, name=slug, preset=preset, by=None)
            if scoring not in ("", preset):
                protocol.change_settings(scoring=scoring, by=member)
        if options.get("two_clinicians"):
            self._choose_two(member)
        if isinstance(file, formats.CriteriaFile):
            return member, loader.load(file=file, as_rubrics=options["as_rubrics"], by=member)
        defaults = Labels(
            language=Field(options["language"], "--language").language(),
            **{name: Field(options[name], f"--{name}").label() for name in ("acuity", "persona", "theme")},  # type: ignore[arg-type]
        )
        names = {name: options.get(name, "") for name in ("run", "judge", "audit")}
        return member, loader.load(file=file, defaults=defaults, scoring=scoring, by=member, **names)
