"""A table of results: one row for each verdict, or for each answer that has not been judged."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from benchmark.formats import literals
from benchmark.formats.fields import broken_character
from benchmark.formats.records import (
    AnswerRecord,
    CaseRecord,
    CriterionRecord,
    FormatError,
    ResultsFile,
    VerdictRecord,
    derived_id,
)
from benchmark.formats.speakers import Speakers
from benchmark.formats.tabular import cases as case_tables
from benchmark.formats.tabular.cases import agreed, label_in, points_in
from benchmark.formats.tabular.placeholders import is_placeholder
from benchmark.formats.tabular.tables import BLANK, Meanings, Problems, Reading, Row
from benchmark.formats.tabular.verdict_words import Words

_CASES_ONLY = ("role", "text", "turn", "canary", "variant_of")
FIELDS = {
    "case_id": case_tables.FIELDS["case_id"],
    "answer": (
        "response", "model response", "model answer", "model output", "completion", "output", "reply",
        "answer text", "ai response", "assistant response", "chatbot response",
    ),
    "answer_no": ("answer number", "response no", "response number", "sample no", "epoch"),
    "criterion_no": ("criterion number", "criteria no", "item no"),
    "met": ("criteria met", "criterion met", "verdict", "is met", "satisfied", "judge verdict"),
    "explanation": ("reason", "reasoning", "rationale", "justification", "judge explanation"),
    **{name: others for name, others in case_tables.FIELDS.items() if name not in _CASES_ONLY},
    "run": ("model", "model name"),
    "judge": ("judge model",),
}  # fmt: skip

Key = tuple[int, str, int]  # a criterion's number, or else its text and which of its occurrences this is


def read(rows: list[Row], reading: Reading, problems: Problems) -> ResultsFile:
    groups = [(key, _answered(own)) for key, own in case_tables.grouped(rows, problems)]
    missing = sum("answer" in row.placeholders for row in rows)
    missing -= sum("answer" in row.placeholders for _, own in groups for row in own)
    if missing == len(rows):
        raise FormatError("There are no answers under the header.")
    has, meanings = rows[0].headers, Meanings(reading.meanings)
    speakers, words = Speakers(meanings), Words(rows, "met", ("yes", "no"), meanings)
    answers = []
    for key, own in (group for group in groups if group[1]):
        for row in own:
            with problems:
                _verdict(row, words)
        with problems:
            answers += _case(key, own, speakers, words, problems)
    problems.refuse_if_any()
    notices = speakers.notices
    if missing:
        notices.append(f"Rows whose answer is missing, which were left out: {missing}.")
    if printed := sum(literals.looks_like_one(answer.text) for answer in answers):
        notices.append(f"Answers that look like JSON, and were read with its brackets and quotes: {printed}.")
    if empty := sum(not answer.text for answer in answers):
        notices.append(f"Answers that are empty: {empty}.")
    if "met" not in has and any(answer.case.criteria for answer in answers):
        notices.append("No column is headed “met”, so the answers were read as not yet judged.")
    return ResultsFile(case_tables.PRESET, answers, notices=notices, has_own_rule=False)


def _answered(rows: Sequence[Row]) -> list[Row]:
    """A case's rows, without those whose answer is a placeholder and that say nothing about another."""

    def has(row: Row, *names: str) -> bool:
        cells = (row.cells.get(name, "").strip() for name in names)
        return any(cell and not is_placeholder(cell) for cell in cells)

    if all("answer" in row.placeholders and not has(row, "met", "answer_no") for row in rows):
        return []
    return [
        row
        for row in rows
        if "answer" not in row.placeholders or has(row, "criterion", "criterion_no", "answer_no")
    ]


def _unwrapped(answer: str) -> str:
    """Datasets for training give a completion as a list of one message."""
    with suppress(ValueError):
        match literals.parse(answer) if literals.looks_like_one(answer) else None:
            case [{"role": "assistant", "content": str(content)}] if not broken_character(content):
                return content
    return answer


def _case(
    key: str, rows: Sequence[Row], speakers: Speakers, words: Words, problems: Problems
) -> list[AnswerRecord]:
    labels, said = case_tables.labels_of(rows, problems), case_tables.messages_of(rows, speakers)
    messages = said.conversation() if said else []
    answers = [(text, own[0].place, _by_criterion(own)) for text, own in _answers(rows)]
    naming: dict[Key, list[Row]] = {}
    for _, _, judged in answers:
        for criterion, row in judged.items():
            naming.setdefault(criterion, []).append(row)
    order = sorted(naming, key=lambda criterion: criterion[0])
    if order and order[-1][0] and not order[0][0]:
        naming[order[0]][0].refuse("criterion_no", "this is empty, and the case's other rows have one.")
    criteria = [
        CriterionRecord(
            agreed(naming[criterion], "criterion", lambda row: row.text("criterion")) or "",
            agreed(naming[criterion], "points", points_in) or 0,
            agreed(naming[criterion], "axis", lambda row: label_in(row, "axis")) or "",
        )
        for criterion in order
    ]
    records = []
    for text, place, judged in answers:
        verdicts = [
            _verdict(judged[criterion], words) if criterion in judged else None for criterion in order
        ]
        case = CaseRecord(key or derived_id(messages), messages, criteria, labels, place=place)
        numbers = [number for number, _, _ in order]
        records.append(
            AnswerRecord(case, _unwrapped(text), verdicts if any(verdicts) else (), numbers=numbers)
        )
    return records


def _named(row: Row) -> tuple[int, str] | None:
    if row.text("criterion_no"):
        return row.whole("criterion_no", 1), ""
    return (0, row.text("criterion")) if row.text("criterion") else None


def _answers(rows: Sequence[Row]) -> list[tuple[str, list[Row]]]:
    """A case's answers in order, with their rows. A row that names no answer goes on with the one above."""
    groups: dict[int | str, list[Row]] = {}
    key: int | str | None = None
    is_numbered = any(row.text("answer_no") for row in rows)
    if not is_numbered and not any(map(_named, rows)):
        for row in (row for row in rows if not row.text("answer")):
            row.refuse("answer", "this is empty. If the model said nothing, give the row an answer_no.")
        return [(row.text("answer"), [row]) for row in rows]
    for row in rows:
        if is_numbered and (row.text("answer_no") or key is None):
            key = row.whole("answer_no", 1)
        elif not is_numbered and row.text("answer"):
            key = row.text("answer")
        elif key is None:
            row.refuse("answer", "this is empty. If the model said nothing, give the row an answer_no.")
        groups.setdefault(key, []).append(row)
    if not is_numbered:
        for own in groups.values():
            _refuse_if_repeated(own)
        return [(str(text), own) for text, own in groups.items()]
    for expected, number in enumerate(sorted(groups), 1):
        if number != expected:
            groups[number][0].refuse(
                "answer_no", f"this case has no answer {expected}. Count from 1 in each case."
            )
    return [
        (agreed(groups[n], "answer", lambda row: row.text("answer")) or "", groups[n]) for n in sorted(groups)
    ]


def _refuse_if_repeated(rows: Sequence[Row]) -> None:
    """A model may give the same answer twice, and a rubric may hold a criterion twice."""
    if min(Counter(map(_named, rows)).values()) > 1:
        rows[-1].refuse(
            "answer",
            "this answer has each of its criteria more than once. If these are answers with the same text,"
            " tell them apart in a column answer_no.",
        )


def _by_criterion(rows: Sequence[Row]) -> dict[Key, Row]:
    found, seen = {}, Counter[tuple[int, str]]()
    for row in rows:
        if named := _named(row):
            seen[named] += 1
            if named[0] and seen[named] > 1:
                row.refuse("criterion_no", f"this answer already has a row for criterion {named[0]}.")
            found[*named, seen[named]] = row
    return found


def _verdict(row: Row, words: Words) -> VerdictRecord | None:
    if (meaning := words.meaning(row)) == BLANK:
        return None
    if not _named(row):
        row.refuse("criterion_no" if "criterion_no" in row.headers else "criterion", "this is empty.")
    return VerdictRecord(meaning == "yes", row.text("explanation"))
