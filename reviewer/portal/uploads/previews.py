"""What an upload's sender is shown of it.

A clinician is shown no answer, verdict, grade or criterion, since that would bar them from blind work.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from benchmark import formats
from benchmark.formats.fields import UNSTORABLE
from benchmark.formats.records import CaseRecord, Json
from reviewer.projects import taxonomy
from reviewer.projects.models import Member

SHOWN = 5
LONGEST_HEADING = 40
HARMLESS = {"case_id", "acuity", "persona", "language", "theme", "role", "answer_no", "criterion_no", "time"}


def _short(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", Truncator(" ".join(text[:400].split())).chars(120))


def storable(texts: Iterable[str]) -> list[str]:
    return [UNSTORABLE.sub("\ufffd", text) for text in texts]


def of_table(survey: formats.Survey, member: Member) -> Json:
    # A log is read only in the inbox, which records who has seen a reply.
    hides = survey.kind == "logs" or (member.is_clinician and survey.kind != "members")
    safe = {header for field, header in survey.columns.items() if field in HARMLESS}
    rows = [
        [
            "…" if cell and hides and header not in safe else _short(cell)
            for header, cell in zip(survey.headers, row, strict=False)
        ]
        for row in survey.rows
    ]
    headers = storable(survey.headers)
    # A long heading may be a criterion, or the first row of a table that has no header.
    headings = ["…" if hides and len(header) > LONGEST_HEADING else _short(header) for header in headers]
    return {**asdict(survey), "headers": headers, "headings": headings, "rows": rows, "hides": hides}


def of_file(file: formats.File, member: Member) -> Json:
    """`counts` and the first few `rows` under their `columns`."""
    found: Json = {"format": file.format}
    if isinstance(file, formats.MembersFile):
        return {**found, "kind": "members", "counts": [(_("People"), len(file.rows))]}
    if isinstance(file, formats.LogsFile):
        said = sum(len(session.messages) for session in file.sessions)
        return {
            **found,
            "kind": "logs",
            "counts": [(_("Sessions"), len(file.sessions)), (_("Messages"), said)],
        }
    if isinstance(file, formats.CriteriaFile):
        return {**found, "kind": "criteria", "counts": [(_("Criteria"), len(file.criteria))]}
    if isinstance(file, formats.GradesFile):
        graders = {grade.clinician for grade in file.grades} - {""}
        counts = [(_("Grades"), len(file.grades)), (_("Clinicians"), len(graders))]
        return {**found, "kind": "grades", "counts": counts}
    columns = [_("Case"), _("Last message"), _("Turns"), _("Labels"), _("Criteria")]
    if isinstance(file, formats.CasesFile):
        counts = [(_("Cases"), len(file.cases)), (_("Criteria"), sum(len(c.criteria) for c in file.cases))]
        rows = [_row(case, member) for case in file.cases[:SHOWN]]
        return {**found, "kind": "cases", "counts": counts, "columns": columns, "rows": rows}
    answers, verdicts, first = Counter[str](), 0, dict[str, CaseRecord]()
    for answer in file.answers:
        answers[answer.case.id] += 1
        verdicts += sum(verdict is not None for verdict in answer.verdicts)
        if len(first) < SHOWN:
            first.setdefault(answer.case.id, answer.case)
    return {
        **found,
        "kind": "results",
        "counts": [(_("Cases"), len(answers)), (_("Answers"), answers.total()), (_("Verdicts"), verdicts)],
        "columns": [*columns, _("Answers")],
        "rows": [[*_row(case, member), answers[id]] for id, case in first.items()],
    }


def _row(case: CaseRecord, member: Member) -> list[object]:
    labels = [
        taxonomy.label(member.project, kind, value)
        for kind in ("acuity", "persona", "language", "theme")
        if (value := getattr(case.labels, kind))
    ]
    last = _short(case.messages[-1]["content"]) if case.messages else ""
    return [case.id, last, len(case.messages), ", ".join(labels), len(case.criteria)]
