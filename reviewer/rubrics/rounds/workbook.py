"""An expert's cases as a workbook, and the workbook back as their drafts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats.fields import refuse_if_any
from benchmark.formats.records import FormatError
from benchmark.formats.tabular.headers import read_table
from benchmark.formats.tabular.tables import Reading, Row, plain
from benchmark.formats.tabular.workbooks import Sheet, Strong, workbook
from reviewer.projects import taxonomy
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_cases, require
from reviewer.rubrics.cases import versions
from reviewer.rubrics.kinds import DRAFT, REVIEW, round_of
from reviewer.rubrics.rounds import draft_actions, draft_content
from reviewer.rubrics.rounds.draft_content import Line
from reviewer.rubrics.shared import following
from reviewer.rubrics.shared.in_rounds import OnTheCase
from reviewer.work.assignments import clinician_actions, leases, offline
from reviewer.work.content import MAX_TEXT
from reviewer.work.models import Assignment

EXPORTED = EventType("workbook.exported", gettext_lazy("Workbook for drafting made"))
COLUMNS = {"code": (), "part": (), "text": (), "importance": (), "about": (), "why": (), "view": ()}
LISTS = {False: gettext_lazy("Should do"), True: gettext_lazy("Should not do")}
VIEWS = {"keep": gettext_lazy("Keep"), "fix": gettext_lazy("Fix"), "drop": gettext_lazy("Drop")}
BLANK_ROWS = 5
TAB = "workbook"


def _code(assignment: Assignment) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return f"w{assignment.id.hex[:12]}"


@action
def own_workbook(*, by: Member) -> bytes:
    require(by, Role.EXPERT)
    if not (held := offline.take_away(by, DRAFT, REVIEW, personal=True)):
        raise Refused(_("You have no rubrics to write."))
    axes = dict(taxonomy.choices(by.project, "axis"))
    lines = [
        _(
            "On the next sheet, read each conversation. Under it, write one thing a row that the next"
            " answer should do, or should not do. Insert rows if you need more."
        ),
        _(
            "Give each an importance from 1 to 10, and choose its aspect of care under “about”. The"
            " column “why” is optional."
        ),
        _("Leave the “code” column as it is. A case for which you write nothing stays as it was."),
    ]
    columns = [name for name in COLUMNS if name != "view"]
    if any(assignment.kind == REVIEW.key for assignment in held):
        columns.append("view")
        lines.append(_("Where a rubric is already there, choose Keep, Fix or Drop under “view”."))
    if following.has_standing(by.project_id):
        lines.append(
            _(
                "A “Standing” criterion is in the case's rubric already, so add only what is particular to"
                " the case. To oppose one, or to add nothing, use the website."
            )
        )
    EXPORTED.log(by, cases=len(held))
    rows = (row for n, assignment in enumerate(held, 1) for row in _block(assignment, n, len(held), axes))
    choices = {
        "part": list(map(str, LISTS.values())),
        "importance": [str(n) for n in range(1, 11)],
        "about": list(axes.values()),
        "view": list(map(str, VIEWS.values())),
    }
    widths = {"part": 16, "text": 80, "about": 30, "why": 30}
    return workbook(offline.guide(by, *lines), Sheet(_("Rubrics"), columns, rows, widths, choices))


def _block(
    assignment: Assignment, number: int, of: int, axes: Mapping[str, str]
) -> Iterator[Sequence[object]]:
    """A row's code has the case, the autosave that it started from, and its place in a reviewed rubric."""
    round, code = round_of(assignment), f"{_code(assignment)}-{assignment.revision}"
    heading = _("Case %(n)d of %(all)d") % {"n": number, "all": of}
    yield [Strong(code), Strong(heading), Strong(offline.notice(assignment.case))]
    yield from ([None, *turn] for turn in offline.spoken(round.case_version.messages))
    for text in sorted(rule.text for rule in OnTheCase(round, assignment.case).rules.values()):
        yield [None, _("Standing"), text]
    base = versions.own_entries(round.base_id)
    places = {str(entry.criterion_id): f"-{n}" for n, entry in enumerate(base, 1)}
    written = draft_content.settled_lines(draft_content.Sheet.read(assignment.content or {}), base)
    for penalty, label in LISTS.items():
        for line in (line for line in written if line.penalty == penalty):
            given = [line.text, line.importance, axes.get(line.axis, line.axis), line.rationale]
            yield [
                code + places.get(line.key, ""),
                Strong(str(label)),
                *given,
                str(VIEWS.get(line.verdict, "")),
            ]
        yield from ([code, Strong(str(label)), "", None, "", ""] for _row in range(BLANK_ROWS))


@dataclass
class Returned:
    """How many cases were submitted, saved to be finished, no longer theirs, or submitted before."""

    submitted: int = 0
    saved: int = 0
    late: int = 0
    earlier: int = 0

    @property
    def sentences(self) -> list[str]:
        counts = [
            (self.submitted, _("Drafts submitted: %(n)d.")),
            (self.saved, _("Drafts loaded, for you to check and submit: %(n)d.")),
            (self.late, _("Cases that are no longer yours: %(n)d. Your text is under My past work.")),
            (
                self.earlier,
                _("Drafts that you had already submitted, and which were left as they are: %(n)d."),
            ),
        ]
        return [text % {"n": count} for count, text in counts if count]


@dataclass
class _Written:
    revision: int = 0
    rows: list[tuple[Row, str]] = field(default_factory=list)


@action
def return_workbook(*, data: bytes, submit: bool, replace: bool = False, by: Member) -> Returned:
    """All of it or none. `replace` lets it overwrite what was typed here after it was downloaded."""
    require(by, Role.EXPERT)
    theirs = Assignment.objects.filter(member=by, kind__in=[DRAFT.key, REVIEW.key], opened_at__isnull=False)
    known = {_code(assignment): assignment for assignment in theirs.defer("content")}
    cases, problems = _by_case(read_table(data, COLUMNS, required="code", reading=Reading()), known)
    lock_cases(known[code].case_id for code in cases)
    result = Returned()
    for code, written in cases.items():
        try:
            _store(leases.lock(known[code], by), written, result, submit=submit, replace=replace)
        except (FormatError, Refused) as error:
            problems += error.problems
    refuse_if_any(problems)
    if not result.sentences:
        raise Refused(_("This workbook holds no criterion of yours."))
    return result


def _by_case(rows: list[Row], known: Mapping[str, Assignment]) -> tuple[dict[str, _Written], list[str]]:
    """An inserted row has no code, and belongs to the case above it."""
    cases: dict[str, _Written] = defaultdict(_Written)
    code, revision, problems = "", "", list[str]()
    lists = {plain(str(label)) for label in LISTS.values()}
    for row in rows:
        try:
            place = ""
            if given := row.text("code"):
                code, revision, place = [*given.lower().split("-", 2), "", ""][:3]
            is_listed, has_weight = row.word("part") in lists, row.text("importance") or row.text("about")
            if not is_listed and (has_weight or (row.text("text") and not row.text("part"))):
                row.refuse("part", _("choose “Should do” or “Should not do”."))
            if is_listed and (has_weight or row.text("text") or row.text("why")):
                if code not in known or not (revision.isdecimal() and len(revision) < 10):
                    row.refuse("code", _("this is not one of your cases. Use your own workbook."))
                cases[code].revision = int(revision)
                cases[code].rows.append((row, place))
        except FormatError as error:
            problems += error.problems
    return cases, problems


def _line(row: Row, key: str, axes: Mapping[str, str]) -> Line:
    importance = row.whole("importance") if row.text("importance") else None
    if importance is not None and not 1 <= importance <= 10:
        row.refuse("importance", _("%(n)d is outside 1 to 10. No minus sign is needed.") % {"n": importance})
    words = {plain(word): axis for axis, label in axes.items() for word in (axis, label)}
    views = {plain(str(label)): view for view, label in VIEWS.items()} | {"": ""}
    for name, options in (("about", words | {"": ""}), ("view", views)):
        if plain(row.text(name)) not in options:
            row.refuse(name, _("“%(text)s” is not in the cell's list.") % {"text": row.text(name)})
    return Line.read(
        {
            "key": key,
            "text": row.text("text", MAX_TEXT),
            "penalty": row.word("part") == plain(str(LISTS[True])),
            "importance": importance,
            "axis": words.get(plain(row.text("about")), ""),
            "rationale": row.text("why", MAX_TEXT),
            "verdict": views[plain(row.text("view"))],
        }
    )


def _lines(held: Assignment, written: _Written, *, whole: bool) -> list[Line]:
    """With `whole`, they must pass the editor's own checks. No line means that nothing was written."""
    round = round_of(held)
    project, base = held.member.project, versions.own_entries(round.base_id)
    originals = {str(n): draft_content.line_for(entry) for n, entry in enumerate(base, 1)}
    axes = {entry.axis: entry.axis for entry in base} | dict(taxonomy.choices(project, "axis"))
    lines, places, problems = [], {"": written.rows[0][0].place}, list[str]()
    for number, (row, place) in enumerate(written.rows):
        original = originals.pop(place, None)
        try:
            line = _line(row, original.key if original else f"row{number}", axes)
            if original and line.penalty != original.penalty:
                row.refuse("part", _("to change its list, drop this criterion and add a new one."))
            if original and line.verdict in ("", "keep") and _differs(line, original):
                row.refuse("view", _("this criterion was changed, so choose Fix."))
            lines.append(line)
            places[line.key] = row.place
        except FormatError as error:
            problems += error.problems
    refuse_if_any(problems)
    ids = {str(entry.criterion_id) for entry in base}
    if all(line.key in ids and not (line.verdict or line.rationale) for line in lines):
        return []
    if whole:
        sheet = _sheet(held, lines)
        found = OnTheCase(round, held.case).problems(sheet, draft_content.settled_lines(sheet, base), base)
        refuse_if_any([f"{places.get(key, places[''])}: {problem}" for key, problem in found])
    return lines


def _sheet(held: Assignment, lines: Sequence[Line]) -> draft_content.Sheet:
    """A workbook has no place for objections, or for what was picked, so those made on screen stay."""
    saved = draft_content.Sheet.read(held.content or {})
    picked = {line.text for line in saved.lines if line.picked}
    marked = [line.stored() | {"picked": line.text in picked} for line in lines]
    return draft_content.Sheet.read({"lines": marked, "objections": saved.objections})


def _differs(line: Line, original: Line) -> bool:
    return (line.text.split(), line.points, line.axis) != (
        original.text.split(),
        original.points,
        original.axis,
    )


def _store(held: Assignment, written: _Written, result: Returned, *, submit: bool, replace: bool) -> None:
    if held.state == Assignment.State.SUBMITTED:
        result.earlier += 1
        return
    if not (lines := _lines(held, written, whole=submit and held.is_held)):
        return
    content = _sheet(held, lines).stored()
    revision = held.revision if replace else written.revision
    try:
        clinician_actions.autosave(
            assignment=held, content=content, revision=revision, tab=TAB, by=held.member
        )
    except leases.Stale:
        message = _(
            "%(place)s: you changed this draft here after you took the workbook. To lose those changes, tick"
            " “Replace what I typed here”."
        )
        raise Refused(message % {"place": written.rows[0][0].place}) from None
    if not held.is_held:
        result.late += 1
    elif submit:
        draft_actions.submit_draft(assignment=held, content=content, by=held.member)
        result.submitted += 1
    else:
        result.saved += 1
