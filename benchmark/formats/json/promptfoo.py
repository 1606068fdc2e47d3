"""What `promptfoo eval` writes as JSON or JSONL: a result for each test, under each provider and prompt."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from benchmark.digests import digest
from benchmark.formats.fields import Field
from benchmark.formats.json import choices, promptfoo_assertions, row_labels, trials
from benchmark.formats.json.promptfoo_assertions import as_text
from benchmark.formats.json.trials import Trial, kept, section
from benchmark.formats.records import FormatError, Json, ResultsFile

# Where its results are: in the command's file, in the library's summary, and in a shared evaluation.
LISTS = (("results", "results"), ("results",), ("data", "results", "results"))
_NAME_LENGTH = 60

_NO_ANSWER = "Results left out because they ended in an error, with no answer"
_NO_PROMPT = "Answers whose prompt was empty, so that the test's variables stand for the user's message"
_YAML = "Answers whose prompt is a list of messages in YAML, which is kept as one message from the user"
_NOT_TEXT = "Answers that are data and not text, which are kept as JSON"
_SCORING = (
    "Each assertion is a criterion that is met if it passed, and its weight gives its points. promptfoo"
    " counts whole tests and averages partial scores, so its figures can differ from those here."
)


@dataclass(slots=True)
class _Result:
    """`column` is promptfoo's number for a provider with a prompt, and `test` its number for the test."""

    provider: str
    prompt: str
    column: float
    test: float
    trial: Trial


def is_result(row: object) -> bool:
    if not (isinstance(row, dict) and isinstance(row.get("prompt"), dict)):
        return False
    return "raw" in row["prompt"] and "success" in row and bool({"vars", "testCase", "provider"} & set(row))


def recognises(document: Json) -> bool:
    """Even with no results in it."""
    summary = document.get("results")
    return isinstance(summary, dict) and "version" in summary and bool({"evalId", "config"} & set(document))


def read(items: Iterable[Any], only: Mapping[str, str]) -> ResultsFile:
    found = trials.read_each(items, "Result", _result)
    if not found:
        raise FormatError("The file is promptfoo's, but has no results in it.")
    # Results are written as they finish. An answer's number must not depend on that.
    found.sort(key=lambda result: (result.column, result.test))
    _name_apart(found)
    _tell_tests_apart(found)
    found, of_providers = choices.chosen(found, "provider", lambda result: result.provider, only)
    found, of_prompts = choices.chosen(found, "prompt", lambda result: result.prompt, only)
    scoring = [_SCORING] * any(result.trial.checks for result in found)
    notices = [*of_providers, *of_prompts, *scoring]
    return trials.results([result.trial for result in found], "promptfoo results", notices)


def _name_apart(results: list[_Result]) -> None:
    """Short names for the prompts, and a number for whatever would share a name.

    One model at two temperatures is two providers with the same id. Only their columns tell them apart.
    """
    columns: dict[tuple[str, str], dict[float, int]] = defaultdict(dict)
    prompts: dict[str, dict[str, int]] = defaultdict(dict)
    short = {prompt: _shortened(prompt) for prompt in {result.prompt for result in results}}
    for result in results:
        alike, namesakes = columns[result.provider, result.prompt], prompts[short[result.prompt]]
        alike.setdefault(result.column, len(alike) + 1)
        namesakes.setdefault(result.prompt, len(namesakes) + 1)
    for result in results:
        alike, namesakes = columns[result.provider, result.prompt], prompts[short[result.prompt]]
        result.provider += f" ({alike[result.column]})" * (len(alike) > 1)
        result.prompt = short[result.prompt] + f" ({namesakes[result.prompt]})" * (len(namesakes) > 1)


def _tell_tests_apart(results: list[_Result]) -> None:
    """The same variables are not the same test if they led one chatbot to different conversations.

    "Yes" may be said at several steps of a dialogue that promptfoo carries from test to test.
    """
    asked = [trials.users_words(result.trial.messages) for result in results]
    conversations = defaultdict(set)
    for result, words in zip(results, asked, strict=True):
        conversations[result.provider, result.prompt, result.trial.inputs].add(words)
    for result, words in zip(results, asked, strict=True):
        if len(conversations[result.provider, result.prompt, result.trial.inputs]) > 1:
            result.trial.inputs += words


def _shortened(label: str) -> str:
    line = " ".join(label.split()) or "(not named)"
    return line if len(line) <= _NAME_LENGTH else line[:_NAME_LENGTH].rstrip() + "…"


def _first_text(parent: Field, *keys: str) -> str:
    return next((kept(parent[key]).text(blank=True) for key in keys if parent[key].value), "")


def _result(row: Field) -> _Result:
    provider = _first_text(section(row, "provider"), "label", "id")
    return _Result(
        provider=" ".join(provider.split()) or "(not named)",
        prompt=sys.intern(_first_text(row["prompt"], "label", "display")),
        column=trials.number(row["promptIdx"].value) or 0,
        test=trials.number(row["testIdx"].value) or 0,
        trial=_trial(row),
    )


def _trial(row: Field) -> Trial:
    trial = Trial(row.place)
    test, response = section(row, "testCase"), section(row, "response", "providerResponse")
    if (output := kept(response["output"]).value) is None or response["error"].value:
        trial.notes.append(_NO_ANSWER)
        return trial
    given = section(test, "vars") if test["vars"].value else section(row, "vars")
    variables = {name: value for name, value in given.mapping().items() if not _is_promptfoos_own(name)}
    kept(Field(variables, given.place, given.path))
    messages, answer = _exchange(row, response, as_text(output), variables, trial.notes)
    if not messages:
        return Trial(row.place, notes=[trials.NO_CONVERSATION])
    trial.messages, trial.answer = messages, answer
    trial.notes += [_NOT_TEXT] * (not isinstance(output, str))
    # The prompt is part of the chatbot. Another prompt, filled with the same variables, is the same test.
    trial.inputs = digest(variables) if variables else trials.users_words(messages)
    grading = section(row, "gradingResult")
    trial.checks = promptfoo_assertions.checks(test["assert"], grading, variables, trial.notes)
    # A variable called "language" or "topic" may be what to translate into, or to write about.
    telling = {k: v for k, v in variables.items() if row_labels.kind_of(k) not in ("language", "theme")}
    trials.describe(trial, section(test, "metadata"), Field(telling, given.place, given.path))
    return trial


def _is_promptfoos_own(variable: str) -> bool:
    """It adds these as it runs, and they differ each time."""
    return variable.startswith("__") or variable in ("_conversation", "sessionId")


def _exchange(
    row: Field, response: Field, output: str, variables: Json, notes: list[str]
) -> tuple[list[Json], str]:
    """What the model was sent, and its answer. A provider that changes the prompt may report what it sent."""
    metadata = section(response, "metadata")
    if played := _played(metadata["messages"], output):
        notes += [trials.WHOLE_CONVERSATION] * any(message["role"] == "assistant" for message in played[0])
        return played
    candidates = (response["prompt"], metadata["redteamFinalPrompt"], row["prompt"]["raw"])
    sent = next((kept(candidate).value for candidate in candidates if candidate.value), "")
    if sent == "" and variables:
        notes.append(_NO_PROMPT)
        lines = [f"{name}: {as_text(value)}" for name, value in variables.items()]
        sent = "\n".join(lines) if len(lines) > 1 else as_text(*variables.values())
    if isinstance(sent, str) and sent.lstrip().startswith("- role:"):
        notes.append(_YAML)
    return trials.conversation(Field(_messages(sent), row.place, "prompt")), output


def _messages(sent: object) -> object:
    """promptfoo sends a prompt that is a JSON list of messages as those, and any other as the user's."""
    listed = sent
    if isinstance(sent, str) and sent.lstrip().startswith("["):
        try:
            listed = json.loads(sent)
        except (ValueError, RecursionError):
            listed = None
    if isinstance(listed, list) and any(isinstance(item, dict) and "role" in item for item in listed):
        return listed
    return [{"role": "user", "content": as_text(sent)}]


def _played(listed: Field, output: str) -> tuple[list[Json], str] | None:
    """A simulated user's conversation. The output is then a transcript, or the last reply."""
    try:
        *earlier, last = [item.message() for item in kept(listed).items()]
    except ValueError:  # there is none, or these are some provider's own data
        return None
    messages = trials.conversation(Field(earlier, listed.place, listed.path))
    is_played = messages and last["role"] == "assistant" and last["content"] and last["content"] in output
    return (messages, last["content"]) if is_played else None
