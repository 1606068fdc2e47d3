"""What an upload's sender is shown of it.

A clinician is shown no answer, verdict, grade or criterion, since that would bar them from blind work.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from benchmark import formats
from benchmark.formats.fields import UNSTORABLE
from benchmark.formats.records import CaseRecord, Json
from benchmark.formats.tabular.columns import unheaded
from reviewer.projects import taxonomy
from reviewer.projects.models import Member

SHOWN = 5
LONGEST_SHOWN = 40  # characters. A longer heading or label may be a criterion or an answer.
HARMLESS = {"case_id", "acuity", "persona", "language", "theme", "role", "answer_no", "criterion_no", "time"}


def _short(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", Truncator(" ".join(text[:400].split())).chars(120))


def of_table(survey: formats.Survey, member: Member) -> Json:
    # A log is read only in the inbox, which records who has seen a reply.
    lists_people = survey.kind == "members" and "email" in survey.columns
    hides = survey.kind == "logs" or (member.is_clinician and not lists_people)
    safe = {header for field, header in survey.columns.items() if field in HARMLESS}
    rows = [
        [
            "…" if cell and hides and (header not in safe or len(cell) > LONGEST_SHOWN) else _short(cell)
            for header, cell in zip(survey.headers, row, strict=False)
        ]
        for row in survey.rows
    ]
    stand_ins = _stand_ins(survey) if hides else {}
    headings = [stand_ins.get(header) or _short(header) for header in survey.headers]
    return {**asdict(survey), "headings": headings, "rows": rows, "hides": hides}


def _stand_ins(survey: formats.Survey) -> dict[str, str]:
    return {header: unheaded(i) for i, header in enumerate(survey.headers) if len(header) > LONGEST_SHOWN}


def told(
    messages: Iterable[str], survey: formats.Survey | None, member: Member, asked: Json | None = None
) -> list[str]:
    """A file's problems or notices. A clinician is not told in which row a verdict's `asked` word is."""
    messages = [UNSTORABLE.sub("\ufffd", message) for message in messages]
    if not (survey and member.is_clinician):
        return messages
    for word in (word for word, meanings in (asked or {}).items() if "yes" in meanings):
        messages = [re.sub(rf"(?s)^.*?: (?=“{re.escape(word)}”)", "", message) for message in messages]
    for header, stand_in in sorted(_stand_ins(survey).items(), key=lambda pair: -len(pair[0])):
        messages = [message.replace(header, stand_in) for message in messages]
    return messages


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
