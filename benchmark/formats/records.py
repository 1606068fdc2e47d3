"""What a file holds, whatever its format."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchmark.digests import digest
from benchmark.notices import shortened

Json = dict[str, Any]
EVERY_VALUE = "*"  # in `Reading.only`: all of them, on purpose
MODEL_WRITTEN = "model-written"  # the tag of a conversation that a model wrote
TWO_PERSON = "two-clinicians-no-third-party-adjudication"  # the tag of a case whose rubric has that label


class FormatError(ValueError):
    """A file cannot be read. Each of `problems` names a place and a cause."""

    def __init__(self, *problems: str) -> None:
        self.problems = tuple(map(shortened, problems))
        super().__init__("\n".join(self.problems))

    def add(self, problems: Iterable[str]) -> None:
        self.problems += tuple(map(shortened, problems))
        self.args = ("\n".join(self.problems),)


class ChoiceNeeded(FormatError):
    """A file mixes several chatbots or judges. `Reading.only` chooses one of the `values` under `header`."""

    def __init__(self, *problems: str, header: str = "", values: Sequence[str] = ()) -> None:
        super().__init__(*problems)
        self.header, self.values = header, values


class WordsUnknown(FormatError):
    """Speakers or grades are not known. `words` has what `Reading.meanings` may say of each."""

    def __init__(self, *problems: str, words: Mapping[str, Sequence[str]] | None = None) -> None:
        super().__init__(*problems)
        self.words = words or {}


@dataclass(frozen=True)
class CriterionRecord:
    text: str
    points: int
    axis: str = ""
    extra: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Labels:
    """A case's attributes. An empty string, or `None`, is unknown."""

    acuity: str = ""
    persona: str = ""
    language: str = ""
    theme: str = ""
    prior_context: bool | None = None
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class CaseRecord:
    """`extra` is the rest of the row as the format `origin` had it, so that it can be written back."""

    id: str
    messages: Sequence[Json]
    criteria: Sequence[CriterionRecord] = ()
    labels: Labels = Labels()
    canary: str = ""
    origin: str = ""
    extra: Mapping[str, Any] = field(default_factory=dict)
    place: str = field(default="", compare=False)
    variant_of: str = ""  # the id of the original, if this is a variant


@dataclass(frozen=True)
class SharedRecord:
    """A shared criterion. It stands for the cases in `applies_to`, a `benchmark.rubrics.scopes.Scope`.

    With `None` there, it stands for no case, and drafters may pick it.
    """

    text: str
    points: int
    axis: str = ""
    applies_to: Mapping[str, Sequence[str]] | None = None
    is_never_event: bool = False
    place: str = field(default="", compare=False)


@dataclass(frozen=True)
class VerdictRecord:
    met: bool
    explanation: str


@dataclass(frozen=True)
class AnswerRecord:
    """`case.messages` is what the model was sent. A verdict that could not be read is `None`.

    An answer that has not been judged has no `verdicts` at all.

    A table may only point at a case that is known elsewhere. Its `case.messages` may then be empty, and a
    criterion may have no text or 0 points. `numbers` has each criterion's place in the rubric, or 0 where
    only its text is known. It is `None` if the criteria are the whole rubric, in order.
    """

    case: CaseRecord
    text: str
    verdicts: Sequence[VerdictRecord | None]
    source_id: str = ""
    numbers: Sequence[int] | None = None
    reasoning: str = ""  # the model's, which is no part of `text`


@dataclass(frozen=True)
class CasesFile:
    """`preset` names the scoring rule of its benchmark, or only the default unless it `has_own_rule`.

    A benchmark's `length_adjustment` is the points of 100 that it takes off for each 500 characters, and the
    length that it does not adjust.
    """

    preset: str
    cases: Sequence[CaseRecord]
    format: str = ""
    notices: Sequence[str] = ()
    has_own_rule: bool = True
    length_adjustment: tuple[float, int] | None = None


@dataclass(frozen=True)
class ResultsFile:
    """Its rule is given as that of a `CasesFile` is."""

    preset: str
    answers: Sequence[AnswerRecord]
    format: str = ""
    notices: Sequence[str] = ()
    has_own_rule: bool = True
    length_adjustment: tuple[float, int] | None = None


@dataclass(frozen=True)
class GradeRecord:
    """A clinician's "yes", "no" or "unsure".

    It names a worksheet's `item`, or a case with an answer and a criterion, each by its number or its text.
    The answer is 0 where the file does not say which.
    """

    place: str
    clinician: str
    grade: str
    item: str = ""
    case_id: str = ""
    answer: int | str = 0
    criterion: int | str = 0
    comment: str = ""
    is_flawed: bool = False
    failure: str = ""


@dataclass(frozen=True)
class GradesFile:
    """`answers` are there if the file brings the answers that were graded."""

    preset: str
    grades: Sequence[GradeRecord]
    answers: Sequence[AnswerRecord] = ()
    notices: Sequence[str] = ()
    format: str = ""


@dataclass(frozen=True)
class SessionRecord:
    """One conversation from a chatbot's log, which may end with anyone.

    `columns` has the short values of the log's own columns, and a message has under "columns" those that are
    about it alone. `identifiers` are what the log itself says of who the user is, such as a name.
    """

    id: str
    messages: Sequence[Json]
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    identifiers: Sequence[str] = ()
    place: str = field(default="", compare=False)


@dataclass(frozen=True)
class LogsFile:
    sessions: Sequence[SessionRecord]
    format: str = ""
    notices: Sequence[str] = ()
    preset: str = "mentalhealthbench"


def turns(messages: Sequence[Json]) -> list[tuple[str, str]]:
    """A conversation without its unknown fields, for comparing two."""
    return [(message["role"], message["content"]) for message in messages]


def derived_id(messages: Sequence[Json]) -> str:
    """For a case that was given none. The same conversation always gets the same id."""
    return f"case-{digest(turns(messages))[:12]}"
