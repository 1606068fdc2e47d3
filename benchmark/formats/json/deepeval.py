"""DeepEval's test runs: `.latest_test_run.json`, `test_run_*.json`, and what `evaluate` returns."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from benchmark.formats.fields import Field, names_listed
from benchmark.formats.json import choices, trials
from benchmark.formats.json.trials import Check, Trial, kept, section
from benchmark.formats.records import FormatError, Json, ResultsFile, VerdictRecord

_OF_A_RUN = ("testCases", "conversationalTestCases")
LISTS = (*((key,) for key in (*_OF_A_RUN, "test_results")), *(("testRunData", key) for key in _OF_A_RUN))
_METRICS = ("metricsData", "metrics_data", "metricsMetadata")
# A metric may have been judged against these, which no judge or grader sees here.
_UNREAD = (
    "expectedOutput", "expected_output", "context", "retrievalContext", "retrieval_context", "toolsCalled",
    "expectedTools", "scenario", "expectedOutcome", "userDescription", "trace",
)  # fmt: skip
_PARTS = re.compile(r" \n \n(?=(?:Evaluation Steps|Rubric|Score|Reason):)")

_NO_ANSWER = "Tests left out because they have no output"
_CUT = "Conversations that go on after the last reply, whose last messages were left out"
_NO_WORDING = "Answers with a metric whose wording is not in the file, so that its name is the criterion"
_BORROWED = "Answers with a metric whose wording was taken from other tests with a metric of that name"
_SCORING = (
    "Each metric is a criterion worth 1 point, which is met if DeepEval passed it at its threshold. DeepEval"
    " counts whole tests and averages scores, so its figures can differ from those here."
)
_INPUT = (
    "DeepEval records a test's input. Whatever the chatbot added, such as a system message, is not known."
)


@dataclass(slots=True)
class _Test:
    """`metrics` are the names of the trial's checks."""

    trial: Trial
    order: float
    model: str
    metrics: list[str] = field(default_factory=list)
    judges: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


def is_test(row: object) -> bool:
    return (
        isinstance(row, dict) and any(key in row for key in _METRICS) and bool({"input", "turns"} & set(row))
    )


def recognises(document: Json) -> bool:
    """Even with no tests in it. Many files that are not DeepEval's have `testCases`."""
    return bool({"testRunData", "testRunLink", "conversationalTestCases", "metricsScores"} & set(document))


def read(items: Iterable[Any], only: Mapping[str, str]) -> ResultsFile:
    tests = trials.read_each(items, "Test", _test)
    if not tests:
        raise FormatError(
            "The file is DeepEval's, but has no tests in it. When DeepEval sends a run to Confident AI, it"
            " may keep only a link. Have it save the run in a results folder, and load that file."
        )
    tests.sort(key=lambda test: test.order)
    _word_the_rest(tests)
    tests, notices = choices.chosen(tests, "model", lambda test: test.model, only)
    notices += [_SCORING] * any(test.metrics for test in tests) + [_INPUT]
    if len(judges := {judge for test in tests for judge in test.judges}) > 1:
        notices.append(f"The verdicts of several models are taken as one judge's: {names_listed(judges)}.")
    if unread := {name for test in tests for name in test.unread}:
        notices.append(
            f"These fields were not read, though a metric may have used them: {names_listed(unread)}."
        )
    return trials.results([test.trial for test in tests], "DeepEval test run", notices)


def _either(row: Field, *keys: str) -> Field:
    """Its files have their fields in camel case, and its Python objects do not."""
    return next((row[key] for key in keys if row[key].value is not None), row[keys[0]])


def _test(row: Field) -> _Test:
    metadata = section(row, "metadata", "additionalMetadata", "additional_metadata")
    trial = Trial(row.place)
    order = trials.number(_either(row, "order", "index").value) or 0
    named = {key: kept(metadata[key]).value for key in choices.MODEL_FIELDS}
    test = _Test(trial, order, choices.model_in(named))
    said = [message for turn in row["turns"].items(optional=True) or [row] for message in _messages(turn)]
    replies = [place for place, message in enumerate(said) if message["role"] == "assistant"]
    if not replies:
        trial.notes.append(_NO_ANSWER)
        return test
    first = last = replies[-1]
    while first - 1 in replies:  # one reply in several messages
        first -= 1
    trial.messages = trials.conversation(Field(said[:first], row.place, "input"))
    if not trial.messages:
        trial.notes.append(trials.NO_CONVERSATION)
        return test
    trial.answer = "\n\n".join(message["content"] for message in said[first : last + 1])
    trial.inputs = trials.users_words(trial.messages)
    metrics = _either(row, *_METRICS).items(optional=True)
    trial.checks = [Check(_wording(metric), _verdict(metric)) for metric in metrics]
    trial.notes += [_CUT] * (last < len(said) - 1)
    trial.notes += [trials.WHOLE_CONVERSATION] * bool(metrics and replies[0] < first)
    trials.describe(trial, metadata)
    test.metrics = [kept(_either(metric, "name", "metric")).text() for metric in metrics]
    judges = (kept(_either(metric, "evaluationModel", "evaluation_model")) for metric in metrics)
    test.judges = [judge.text() for judge in judges if judge.value]
    test.unread = [name for name in _UNREAD if row[name].value]
    return test


def _messages(turn: Field) -> list[Json]:
    """A turn is one message. A plain test, or a turn of an older release, is an input with its output."""
    if turn["role"].value is not None:
        said = {key: kept(turn[key]).value for key in ("role", "content")}
        return [Field(said, turn.place, turn.path).message()]
    asked, output = kept(turn["input"]), kept(_either(turn, "actualOutput", "actual_output"))
    messages = [{"role": "user", "content": asked.text(optional=True)}]
    if output.value is not None:
        messages.append({"role": "assistant", "content": output.text(blank=True)})
    return messages


def _wording(metric: Field) -> str:
    """A G-Eval metric's own words are only in its log. Any other metric has none."""
    log = _either(metric, "verboseLogs", "verbose_logs")
    if not (isinstance(log.value, str) and log.value.startswith("Criteria:\n")):
        return ""
    parts = (part.partition(":") for part in _PARTS.split(kept(log).value))
    told = {name: text.strip() for name, _, text in parts if text.strip() != "None"}
    # Given criteria, a model writes the steps, and differently each time.
    text = told.get("Criteria") or _steps(told.get("Evaluation Steps", ""))
    return sys.intern("\n".join(filter(None, [text, told.get("Rubric")])))


def _steps(listed: str) -> str:
    """They look like JSON, but their quotes are not escaped."""
    inner = listed.removeprefix("[").removesuffix("]").strip().removeprefix('"').removesuffix('"')
    return "\n".join(step.strip() for step in inner.split('",\n    "'))


def _verdict(metric: Field) -> VerdictRecord | None:
    """Some metrics pass below their threshold, and which has changed, so `success` alone is trusted."""
    passed = metric["success"].flag()
    score, threshold = trials.number(metric["score"].value), trials.number(metric["threshold"].value)
    if passed is None or score is None or metric["error"].value is not None:
        return None
    against = "" if threshold is None else f", threshold {threshold:g}"
    reason = kept(metric["reason"]).text(optional=True)
    return VerdictRecord(passed, f"Score {score:.3g}{against}. {reason}".strip())


def _word_the_rest(tests: list[_Test]) -> None:
    """A metric that broke has no log. It gets the words that its name has in other tests, if they agree."""
    wordings: dict[tuple[str, str], set[str]] = defaultdict(set)
    for test in tests:
        for name, check in zip(test.metrics, test.trial.checks, strict=True):
            for inputs in (test.trial.inputs, "") if check.text else ():
                wordings[name, inputs].add(check.text)
    for test in tests:
        worded = []
        for name, check in zip(test.metrics, test.trial.checks, strict=True):
            known = {check.text} - {""} or wordings[name, test.trial.inputs] or wordings[name, ""]
            if len(known) != 1:
                known = {f"Passes DeepEval's “{name}” metric"}
                test.trial.notes.append(_NO_WORDING)
            elif not check.text:
                test.trial.notes.append(_BORROWED)
            worded.append(replace(check, text=min(known)))
        test.trial.checks = worded
