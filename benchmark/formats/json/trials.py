"""What promptfoo and DeepEval have in common: a test, run once, with checks that passed or failed.

Neither gives a test a lasting id, or a check points. Both are worked out here.
"""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from benchmark.digests import digest
from benchmark.formats.fields import Field, read_all
from benchmark.formats.json import row_labels
from benchmark.formats.records import (
    AnswerRecord,
    CaseRecord,
    CriterionRecord,
    FormatError,
    Json,
    Labels,
    ResultsFile,
    VerdictRecord,
)

T = TypeVar("T")

PRESET = "mentalhealthbench"
MAX_POINTS = 10
_IDS = ("case_id", "prompt_id")
# A test's "persona" may be a pirate. Such a word would have the whole file refused, and nobody edits these.
_ROUTING = {
    "acuity": ("non_acute", "high_acuity", "emergent"),
    "persona": ("adult", "teen", "clinician", "caregiver"),
}

# Each of these is shown with the number of results that it is about.
NO_CONVERSATION = "Results left out because they have no conversation in text that ends with the user"
WHOLE_CONVERSATION = (
    "Answers that are the last of several replies, and whose verdicts were given on the whole conversation"
)
NOT_A_VERDICT = "Answers with a check that ended in an error, which is no verdict and leaves them unscored"
_UNJUDGED = "Answers with no verdict on any criterion, which are loaded as unjudged"
_ONLY_PENALTIES = "Answers whose checks all have negative weights and give no score, loaded as unjudged"
_ROUNDED = "Answers whose weights were rounded to whole points, of at most 10"
_REPEATS = "Answers that repeat a test, and count as further answers of the same chatbot"


@dataclass(frozen=True, slots=True)
class Check:
    text: str
    verdict: VerdictRecord | None
    weight: float = 1


@dataclass(slots=True)
class Trial:
    """`inputs` are what makes it this test, whichever chatbot takes it. With no `answer`, it is left out."""

    place: str
    answer: str | None = None
    messages: Sequence[Json] = ()
    inputs: str = ""
    checks: Sequence[Check] = ()
    given_id: str = ""
    labels: Labels = field(default_factory=Labels)
    notes: list[str] = field(default_factory=list)


class _Unchecked(Field):
    """Most of a result is never stored, and may hold a NaN or an image. `kept` checks the parts that are."""

    __slots__ = ()

    def check_storable(self) -> None:
        pass


def read_each(items: Iterable[Any], noun: str, read: Callable[[Field], T]) -> list[T]:
    return read_all((_Unchecked(item, f"{noun} {n}") for n, item in enumerate(items, 1)), read)


def kept(part: Field) -> Field:
    Field({part.path: part.value}, part.place).check_storable()
    return part


def section(parent: Field, *keys: str) -> Field:
    """The first of these objects that is there, or an empty one."""
    found = next((parent[key] for key in keys if isinstance(parent[key].value, dict)), None)
    return found or Field({}, parent.place, parent[keys[0]].path)


def number(value: object) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if is_number and abs(value) < 1e100 else None  # type: ignore[arg-type]


def conversation(listed: Field) -> list[Json]:
    """Empty unless it is all text and ends with the user."""
    try:
        messages = kept(listed).conversation()
    except FormatError:
        return []
    # One copy of a system message that every test repeats.
    return [{"role": message["role"], "content": sys.intern(message["content"])} for message in messages]


def users_words(messages: Sequence[Json]) -> str:
    """A hash of them. The system message and earlier replies are the chatbot's, and change with it."""
    return digest([message["content"] for message in messages if message["role"] == "user"])


def describe(trial: Trial, *sources: Field) -> None:
    """Give it the id and the labels that the test's author wrote down."""
    ids = (source[key] for source in sources for key in _IDS)
    trial.given_id = next((kept(id).identifier() for id in ids if id.value not in (None, "")), "")
    for source in sources:
        usable = {key: kept(source[key]).value for key in _label_keys(source, trial.notes)}
        trial.labels = row_labels.completed(trial.labels, Field(usable, source.place, source.path))


def _label_keys(source: Field, notes: list[str]) -> Iterator[str]:
    for key in source.mapping():
        if not (kind := row_labels.kind_of(key)):
            continue
        try:
            value = row_labels.value_of(kind, source[key])
            is_label = not value or kind not in _ROUTING or value in _ROUTING[kind]
        except FormatError:
            is_label = False
        if is_label:
            yield key
        else:
            notes.append(f"Answers whose {kind.replace('_', ' ')} is not a usual label, and was not read")


def points_of(weights: Sequence[float]) -> tuple[list[int], bool]:
    """Whole points in the weights' proportions, and whether they keep those exactly."""
    if all(weight % 1 == 0 and abs(weight) <= MAX_POINTS for weight in weights):
        return [int(weight) for weight in weights], True
    largest = max(map(abs, weights))
    shares = [weight / largest for weight in weights]
    for top in range(1, MAX_POINTS + 1):
        if all(math.isclose(share * top, round(share * top), rel_tol=1e-6) for share in shares):
            return [round(share * top) for share in shares], True
    sizes = (max(1, round(abs(share) * MAX_POINTS)) for share in shares)
    return [size if share > 0 else -size for size, share in zip(sizes, shares, strict=True)], False


def results(trials: Sequence[Trial], format: str, notices: Sequence[str]) -> ResultsFile:
    notes = Counter(note for trial in trials for note in dict.fromkeys(trial.notes))
    answered = [trial for trial in trials if trial.answer is not None]
    if not answered:
        raise FormatError("The file has no answers to load.", *_counted(notes))
    for trial in answered:
        if not any(check.weight > 0 for check in trial.checks):
            notes[_ONLY_PENALTIES if trial.checks else _UNJUDGED] += 1
            trial.checks = ()
    answers = [_answer(trial, id, notes) for trial, id in zip(answered, _ids(answered), strict=True)]
    notes[_REPEATS] = len(answers) - len({answer.case.id for answer in answers})
    return ResultsFile(PRESET, answers, format, [*notices, *_counted(notes)], has_own_rule=False)


def _counted(notes: Counter[str]) -> list[str]:
    return [f"{note}: {count}." for note, count in notes.items() if count]


def _ids(trials: Sequence[Trial]) -> list[str]:
    """A test keeps its id while its inputs and its criteria stay, wherever it is in the file.

    The criteria count because many suites ask one question in several tests, each with checks of its own.
    """
    marks = [digest([trial.inputs, sorted(check.text for check in trial.checks)])[:12] for trial in trials]
    tests_named = Counter(id for id, _ in {(t.given_id, m) for t, m in zip(trials, marks, strict=True)})
    return [
        trial.given_id
        if trial.given_id and tests_named[trial.given_id] == 1
        else f"{trial.given_id[:100] or 'test'}-{mark}"
        for trial, mark in zip(trials, marks, strict=True)
    ]


def _answer(trial: Trial, id: str, notes: Counter[str]) -> AnswerRecord:
    points, is_exact = points_of([check.weight for check in trial.checks])
    verdicts = [check.verdict for check in trial.checks]
    notes[_ROUNDED] += not is_exact
    notes[NOT_A_VERDICT] += None in verdicts
    criteria = [CriterionRecord(check.text, worth) for check, worth in zip(trial.checks, points, strict=True)]
    case = CaseRecord(id, trial.messages, criteria, trial.labels, place=trial.place)
    # Matched by their words, so that putting a test's checks in another order changes nothing.
    return AnswerRecord(case, trial.answer or "", verdicts, numbers=[0] * len(criteria) or None)
