"""Pushing cases, answers, verdicts and files. Each is loaded whole, or not at all."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal
from uuid import UUID

from django.utils.translation import gettext as _
from ninja import Query

from benchmark import formats
from benchmark.formats.containers import MAX_BYTES
from benchmark.formats.fields import Field
from benchmark.formats.labels import stored_name, stored_value
from benchmark.formats.records import Labels
from reviewer.api import records
from reviewer.api.auth import Call, route, sent_file
from reviewer.api.errors import Failure
from reviewer.api.exposure import disclose
from reviewer.api.idempotency import Keyed, Outcome, checked_key, once_planned
from reviewer.api.schemas import Consent, Shape, Trial
from reviewer.portal.uploads import loader
from reviewer.projects.models import Role
from reviewer.runs.access import require_results, the_run
from reviewer.runs.models import Run
from reviewer.runs.visibility import sees_results, verdict_exposures

TAG = "Loading"


class Loaded(Shape):
    dry_run: bool
    summary: str
    notices: list[str]
    run: UUID | None
    """Null, like the audit, in a dry run and while you may not see results."""
    audit: UUID | None


class VerdictOptions(Trial, Consent):
    pass


class RuleOptions(Trial):
    scoring: Literal["healthbench", "mentalhealthbench"] | None = None
    """Sets the project's scoring rule. That needs a manager, and a project with no results yet."""


class FileOptions(RuleOptions):
    run: str = ""
    """The run's name. A file of results needs it."""
    judge: str = ""
    audit: str = ""
    """The audit's name. A file of grades needs it."""
    kind: Literal["cases", "results", "grades", "criteria", "logs"] | None = None
    """What a table holds, if its headings leave that in doubt."""
    last_turn_is_answer: bool = False
    """Read conversations that end with the assistant as answers."""
    sheet: str = ""
    """Of a workbook."""
    encoding: str = ""
    """Of a CSV file that is not UTF-8, such as cp1252."""
    column: list[str] = []
    """FIELD=HEADER, for a column with another heading. Repeat it for more. FIELD= reads none."""
    column_for_each: list[str] = []
    """FIELD=HEADER, for each column of a table that has one for each clinician or criterion."""
    header_row: int | None = None
    """Counting from 1, or 0 if the table has no header."""
    meaning: list[str] = []
    """WORD=MEANING, for a speaker's label or a grade that is not known."""
    only: list[str] = []
    """HEADER=VALUE reads only one chatbot's rows. The value * reads all, as one chatbot's."""
    points: int | None = None
    """For criteria that have none."""
    without_removed_rows: bool = False
    """Leave out a workbook's hidden and struck-out rows."""
    acuity: str = ""
    """This and the other labels apply to cases that name none."""
    persona: str = ""
    language: str = ""
    theme: str = ""


def _load(
    request: Call,
    asked: Trial,
    file: Callable[[], formats.File],
    before: Callable[[], None] = lambda: None,
    **choices: Any,
) -> Loaded:
    """`file` is not called on a replay. `choices` are those of `loader.Choices`."""
    if asked.dry_run:
        checked_key(request)  # which a dry run does not use up
        before()
        checked = loader.check(file=file(), by=request.member, **choices)
        return Loaded(dry_run=True, summary=checked.summary, notices=checked.notices, run=None, audit=None)

    def outcome_of(store: Callable[[], loader.Loaded]) -> Outcome:
        loaded = store()
        made = {"run": loaded.run, "audit": loaded.audit}
        return Outcome(
            {name: str(row.id) for name, row in made.items() if row}, loaded.summary, loaded.notices
        )

    def begin(keyed: Keyed) -> Outcome:
        before()
        return loader.load_within(
            lambda store: keyed(partial(outcome_of, store)), file=file(), by=request.member, **choices
        )

    done = once_planned(request, begin)
    ids = {name: UUID(id) for name, id in done.ids.items()} if sees_results(request.member) else {}
    return Loaded(
        dry_run=False, summary=done.summary, notices=done.notices, run=ids.get("run"), audit=ids.get("audit")
    )


@route(TAG, "POST /cases", Loaded, Role.MANAGER)
def push_cases(request: Call, body: records.NewCases, asked: Query[RuleOptions]) -> Loaded:
    """A case that is here already is left alone. One that differs under a known id is refused."""
    file = formats.CasesFile(request.member.project.scoring, records.case_records(body), has_own_rule=False)
    return _load(request, asked, lambda: file, scoring=asked.scoring or "")


@route(TAG, "POST /runs", Loaded, Role.AUDITOR)
def push_run(request: Call, body: records.NewRun, asked: Query[RuleOptions]) -> Loaded:
    """All of a run's answers, with or without verdicts. They are stored once, and never added to."""
    member = request.member
    require_results(member)

    def file() -> formats.File:
        known = Run.objects.filter(project=member.project, name=body.name.strip()).first()
        answers = records.answer_records(member, known, body)
        return formats.ResultsFile(member.project.scoring, answers, has_own_rule=False)

    return _load(request, asked, file, run=body.name, judge=body.judge, scoring=asked.scoring or "")


@route(TAG, "POST /runs/{run}/verdicts", Loaded, Role.AUDITOR)
def push_verdicts(
    request: Call, run: UUID, body: records.NewVerdicts, asked: Query[VerdictOptions]
) -> Loaded:
    """A judge's verdicts on answers that are here, in as many calls as you like. None is ever changed.

    Sending one again tells you whether it matches the stored one, so that counts as seeing it.
    """
    member, judged = request.member, the_run(request.member, run)
    answers, repeated = records.verdict_records(member, judged, body)
    exposures = verdict_exposures((answer.likeness, answer.case_id) for answer in repeated)
    file = formats.ResultsFile(member.project.scoring, answers, has_own_rule=False)
    return _load(
        request,
        asked,
        lambda: file,
        # Outside the write, since a refusal would undo the record.
        before=lambda: disclose(member, exposures, accepted=asked.accept_exposure),
        run=judged.name,
        judge=body.judge,
    )


def _pairs(texts: list[str], option: str, form: str, *, may_repeat: bool = False) -> list[tuple[str, str]]:
    split = str.rpartition if option == "meaning" else str.partition  # a word may hold the sign
    parts = [split(text, "=") for text in texts]
    pairs = [(name.strip(), value.strip()) for name, sign, value in parts if sign and name.strip()]
    if len(pairs if may_repeat else dict(pairs)) < len(texts):
        message = (
            _("Write each as %(form)s.") if may_repeat else _("Write each as %(form)s, and name none twice.")
        )
        raise Failure("invalid", f"query.{option}", message % {"form": form})
    return pairs


def _reading(asked: FileOptions) -> formats.Reading:
    column_for_each: dict[str, list[str]] = {}
    for field, header in _pairs(asked.column_for_each, "column_for_each", "FIELD=HEADER", may_repeat=True):
        column_for_each.setdefault(field, []).append(header)
    return formats.Reading(
        sheet=asked.sheet,
        encoding=asked.encoding,
        columns={
            stored_name(field): header for field, header in _pairs(asked.column, "column", "FIELD=HEADER")
        },
        kind=asked.kind or "",
        last_turn_is_answer=asked.last_turn_is_answer,
        only=dict(_pairs(asked.only, "only", "HEADER=VALUE")),
        column_for_each=column_for_each,
        header_row=asked.header_row,
        meanings=dict(_pairs(asked.meaning, "meaning", "WORD=MEANING")),
        points=asked.points,
        without_removed_rows=asked.without_removed_rows,
    )


@route(TAG, "POST /files", Loaded, Role.MANAGER, Role.AUDITOR, max_file=MAX_BYTES)
def push_file(request: Call, asked: Query[FileOptions]) -> Loaded:
    """The body is any file that the import page reads, as it is. Its content decides what it is.

    Cases and shared criteria need a manager, and results or grades an auditor.
    """
    if request.content_type == "multipart/form-data":
        raise Failure(
            "invalid", "header.Content-Type", _("Send the file itself as the body, and not a form.")
        )
    reading = _reading(asked)
    defaults = Labels(
        acuity=stored_value("acuity", Field(asked.acuity, "query.acuity").label()),
        persona=Field(asked.persona, "query.persona").label(),
        language=Field(asked.language, "query.language").language(),
        theme=Field(asked.theme, "query.theme").label(),
    )
    with sent_file(request) as source:
        file = formats.read(source, reading)
    if isinstance(file, formats.ResultsFile) and not asked.run:
        raise Failure("invalid", "query.run", _("This file holds a model's results. Name their run."))
    return _load(
        request,
        asked,
        lambda: file,
        run=asked.run,
        judge=asked.judge,
        audit=asked.audit,
        defaults=defaults,
        scoring=asked.scoring or "",
    )
