"""Keeping the answers of two chatbots, or the verdicts of two judges, out of one run."""

import re
from collections.abc import Sequence

from benchmark.formats.records import ChoiceNeeded
from benchmark.formats.tabular.columns import Header
from benchmark.formats.tabular.omissions import with_column
from benchmark.formats.tabular.tables import Row

_CHATBOTS = {"model", "system", "chatbot", "bot", "llm", "sut", "provider", "responder", "engine", "run"}
_JUDGES = {"judge", "grader", "evaluator", "autorater", "eval", "evaluation", "grading"}
_QUALIFIERS = {
    "name", "id", "version", "under", "test", "tested", "evaluated", "target", "candidate", "used", "type",
    "ai", "chat", "language", "response", "answer", "assistant", "source", "metadata", "the", "label", "key",
    "slug", "variant", "which", "gen", "generator", "generation", "policy", "base", "checkpoint",
}  # fmt: skip
_LIKE_A_NAME = re.compile(
    r"(?i)\S*\w|.*\d.*\w|.*\d|.*\b(bot|chatbot|model|system|gpt|claude|gemini|llama)\b.*\w"
)
_LONGEST_NAME = 100
_MOST_NAMES = 100


def _words(header: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header[:200]).lower())


def named_in(header: str) -> str:
    """ "chatbot" for a header such as "System under test", "judge" for "Grader model", or else ""."""
    words = _words(header)
    if (
        not words
        or set(words) - _CHATBOTS - _JUDGES - _QUALIFIERS
        or words[-1] in ("response", "answer", "label")
    ):
        return ""
    if set(words) & _JUDGES and (set(words) & _CHATBOTS or "judge" in words):
        return "judge"
    return "chatbot" if set(words) & _CHATBOTS else ""


def are_names(values: Sequence[str]) -> bool:
    """A column headed "system" holds either the system message, or the name of the system under test."""
    return bool(values) and all(
        len(value) <= 40 and len(value.split()) <= 3 and _LIKE_A_NAME.fullmatch(value) for value in values
    )


def may_split(header: Header) -> list[str]:
    """The unread columns that are short enough to tell answers apart by."""
    return [name for name in header.unread if all(len(v) <= _LONGEST_NAME for v in header.values(name))]


def require_one(rows: Sequence[Row], header: str, what: str) -> None:
    values = sorted({value for _, value in with_column(rows, header)} - {""})
    if len(values) > 1:
        raise ChoiceNeeded(
            f"The column {header} names more than one {what}: {', '.join(v[:40] for v in values[:5])}"
            f"{', …' * (len(values) > 5)}. Choose which to load, or say that they belong together.",
            header=header,
            values=[value for value in values if len(value) <= _LONGEST_NAME][:_MOST_NAMES],
        )


def split_warnings(rows: Sequence[Row], headers: Sequence[str]) -> list[str]:
    """About each column that gives every case's answers the same few values, one value an answer."""
    if not headers:
        return []
    answers, case, answer = [], "", ("", "")
    for row in rows:
        case = row.cells.get("case_id", "").strip() or row.cells.get("conversation", "").strip() or case
        said = row.cells.get("answer_no", "").strip(), row.cells.get("answer", "").strip()
        answer = said if any(said) else answer
        answers.append((case, answer))
    warnings = []
    for header in headers:
        by_case: dict[str, set[str]] = {}
        by_answer: dict[tuple[str, tuple[str, str]], set[str]] = {}
        for key, (_, value) in zip(answers, with_column(rows, header), strict=True):
            by_case.setdefault(key[0], set()).add(value)
            by_answer.setdefault(key, set()).add(value)
        splits = {frozenset(values) for values in by_case.values() if len(values) > 1}
        # Two chatbots may give the same answer now and then. A column about criteria differs within most.
        is_of_answers = 2 * sum(len(values) == 1 for values in by_answer.values()) > len(by_answer)
        is_in_most = 2 * sum(len(values) > 1 for values in by_case.values()) > len(by_case)
        if splits and is_of_answers and is_in_most and frozenset().union(*splits) in splits:
            warnings.append(
                f"The column {header} may say which chatbot gave each answer, but all the answers were read"
                " as one chatbot's. If it names the chatbot, say which column does, and choose which to load."
            )
    return warnings
