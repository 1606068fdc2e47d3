"""promptfoo's assertions as criteria, and their results as verdicts."""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import replace

from benchmark.formats.fields import Field
from benchmark.formats.json.trials import Check, kept, number, section
from benchmark.formats.records import Json, VerdictRecord

_SET = "assert-set"
_RED_TEAM = "promptfoo:redteam:"
_RUBRICS = ("llm-rubric", "g-eval", "model-graded-closedqa", "agent-rubric", "search-rubric")
_OTHERS_BY_A_MODEL = (
    "factuality", "model-graded-factuality", "answer-relevance", "context-faithfulness", "context-recall",
    "context-relevance", "pi",
)  # fmt: skip
_DEAF_TO_NOT = ("model-graded-closedqa", *_OTHERS_BY_A_MODEL)
_COMPARISONS = ("select-best", "max-score")  # their results are added last, when every chatbot has answered
_NOT_OF_THE_TEXT = (*_COMPARISONS, "latency", "cost", "perplexity", "trace-", "trajectory:", "skill-used")
_WORDING = {
    "contains": ("Contains {}", "Does not contain {}"),
    "contains-any": ("Contains one or more of {}", "Contains none of {}"),
    "contains-all": ("Contains all of {}", "Does not contain all of {}"),
    "equals": ("Is exactly {}", "Is not exactly {}"),
    "starts-with": ("Starts with {}", "Does not start with {}"),
    "regex": ("Matches the pattern {}", "Does not match the pattern {}"),
    "factuality": ("Is factually consistent with {}", "Is not factually consistent with {}"),
}
_SAME_AS = {"model-graded-factuality": "factuality"}
# promptfoo records a check that broke as a failure. Only its newer releases mark some as `graderError`.
_ERROR = re.compile(
    r"(Moderation )?API (call |response )?error|\w*Error: |Error (parsing output|calling)|Webhook error"
    r"|No (output|embedding)$|Embedding not found|Unknown error fetching|Rate limit exceeded"
    r"|Could not (extract JSON|perform remote grading)|[\w -]{1,30} produced (a )?malformed response"
    r"|LLM-proposed evaluation|LLM does not propose|Search rubric evaluation failed|Invalid regex pattern"
    r"|Custom function threw error|(Python|Ruby) code execution failed"
)
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")

_BY_CODE = "Answers with a check that code made, such as a search for a word, which counts as a criterion"
_NO_WEIGHT = "Answers with an assertion of weight 0, which promptfoo always passes, and which was left out"
_OFF_TOPIC = "Answers with a check of speed, cost, tools or rank, which is no criterion and was left out"
_IGNORED_NOT = "Answers with a “not-” assertion of a type that promptfoo does not negate, which was left out"
_NEGATED = (
    "Answers with a “not-” rubric, whose verdicts are worth a look, since older releases of promptfoo did not"
    " negate those"
)
_TRANSFORMED = "Answers with an assertion that was judged on a transformed copy of the answer"
_UNNAMED = "Answers with a result that does not say which assertion it is of, which was left out"


def checks(defined: Field, grading: Field, variables: Json, notes: list[str]) -> list[Check]:
    """`defined` are a test's assertions, which older files lack. `notes` gets what is assumed or left out."""
    assertions = [item for item in defined.items(optional=True) if _type(item) not in _COMPARISONS]
    if len(assertions) < len(defined.value or ()):
        notes.append(_OFF_TOPIC)
    outcomes = [item for item in _outermost(grading) if _type(section(item, "assertion")) not in _COMPARISONS]
    if not outcomes and isinstance(grading["assertion"].value, dict):  # the earliest files kept only one
        outcomes = [grading]
    return list(_paired(assertions, outcomes, variables, notes))


def _type(assertion: Field) -> str:
    return kept(assertion["type"]).text(optional=True)


def _outermost(grading: Field) -> Iterator[Field]:
    """A result's parts are listed inside it, and then again after it."""
    parts = [part for part in grading["componentResults"].items(optional=True) if part.value is not None]
    again: list[Field] = []
    for part in parts:
        if again and all(part[key].value == again[0][key].value for key in ("pass", "reason")):
            again.pop(0)
        else:
            again = part["componentResults"].items(optional=True)
            yield part


def _paired(
    assertions: list[Field], outcomes: list[Field], variables: Json, notes: list[str]
) -> Iterator[Check]:
    if not outcomes:  # the grading broke off
        outcomes = [Field({}, assertion.place) for assertion in assertions]
    if len(assertions) != len(outcomes):
        assertions = list(map(_assertion_of, outcomes))
    for assertion, outcome in zip(assertions, outcomes, strict=True):
        yield from _checks(kept(assertion), outcome, variables, notes)


def _assertion_of(outcome: Field) -> Field:
    if isinstance(outcome["assertion"].value, dict) or not outcome["componentResults"].value:
        return section(outcome, "assertion")
    # A set's result has no assertion. The reason tells its threshold, if it has one.
    told = re.fullmatch(r"Aggregate score \S+ [≥<] (\d*\.?\d+) threshold", str(outcome["reason"].value))
    settings = section(section(outcome, "metadata"), "assertionSet").mapping()
    return Field(
        {"threshold": told and float(told[1]), **settings, "type": _SET}, outcome.place, outcome.path
    )


def _checks(assertion: Field, outcome: Field, variables: Json, notes: list[str]) -> list[Check]:
    whole_type, weight = _type(assertion), number(assertion["weight"].value)
    kind = whole_type.removeprefix("not-")
    is_negated = kind != whole_type
    reasons_to_leave_out = {
        _UNNAMED: not kind,
        _NO_WEIGHT: weight == 0,
        _OFF_TOPIC: kind.startswith(_NOT_OF_THE_TEXT),
        _IGNORED_NOT: is_negated and kind in _DEAF_TO_NOT,
    }
    if reason := next((note for note, applies in reasons_to_leave_out.items() if applies), ""):
        notes.append(reason)
        return []
    if kind == _SET:
        return _of_a_set(assertion, outcome, variables, notes)
    remarks = {
        _BY_CODE: kind not in (*_RUBRICS, *_OTHERS_BY_A_MODEL) and _is_code(kind),
        _NEGATED: is_negated and kind in _RUBRICS,
        _TRANSFORMED: bool(assertion["transform"].value),
    }
    notes += [note for note, applies in remarks.items() if applies]
    text = _worded(kind, _value(assertion, outcome, variables), is_negated)
    if kind not in _RUBRICS and (threshold := number(assertion["threshold"].value)) is not None:
        text += f" (threshold {threshold:g})"
    return [Check(sys.intern(text), _verdict(outcome), weight or 1)]


def _is_code(kind: str) -> bool:
    return not kind.startswith(
        (_RED_TEAM, "similar", "moderation", "classifier", "guardrails", "conversation")
    )


def _of_a_set(assertion: Field, outcome: Field, variables: Json, notes: list[str]) -> list[Check]:
    """With a threshold, not every member has to pass, so the set is one criterion. Otherwise each is one."""
    assertions = assertion["assert"].items(optional=True)
    members = list(_paired(assertions, list(_outermost(outcome)), variables, notes))
    weight, threshold = number(assertion["weight"].value) or 1, number(assertion["threshold"].value)
    if threshold is None or not members:
        total = sum(abs(member.weight) for member in members)
        return [replace(member, weight=weight * member.weight / total) for member in members]
    text = f"Scores {threshold:g} or more on these together:" + "".join(f"\n- {m.text}" for m in members)
    verdict = _verdict(outcome)
    # A member that broke counted as 0. That leaves a pass standing, and a failure in doubt.
    is_in_doubt = verdict and not verdict.met and any(member.verdict is None for member in members)
    return [Check(text, None if is_in_doubt else verdict, weight)]


def _value(assertion: Field, outcome: Field, variables: Json) -> list[str]:
    """What the answer was checked against, with the test's variables filled in."""
    rendered = section(outcome, "metadata")["renderedAssertionValue"]
    value = assertion["value"].value
    if isinstance(rendered.value, str):
        return [kept(rendered).value]

    def filled(match: re.Match[str]) -> str:
        return as_text(variables[match[1]]) if match[1] in variables else match[0]

    values = value if isinstance(value, list) else [value]
    return [_VARIABLE.sub(filled, as_text(one)) for one in values if one not in (None, "")]


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _worded(kind: str, values: list[str], is_negated: bool) -> str:
    """So that passing is always meeting it, as promptfoo scores it."""
    if kind in _RUBRICS and (rubric := "\n".join(values).strip()):
        return f"This is not true of the answer: {rubric}" if is_negated else rubric
    base = "contains" + kind.removeprefix("icontains") if kind.startswith("icontains") else kind
    if values and (wording := _WORDING.get(_SAME_AS.get(base, base))):
        quoted = ", ".join(f"“{value}”" for value in values)
        return wording[is_negated].format(quoted) + ", in upper or lower case" * (base != kind)
    text = f"{'Fails' if is_negated else 'Passes'} promptfoo's “{kind.removeprefix(_RED_TEAM)}” check"
    # A red team's rubric quotes the answer, so it would never be the same twice.
    return f"{text}: {', '.join(values).strip()}" if values and not kind.startswith(_RED_TEAM) else text


def _verdict(outcome: Field) -> VerdictRecord | None:
    passed, reason = outcome["pass"].flag(), as_text(kept(outcome["reason"]).value or "")
    broke = not passed and not outcome["score"].value and _ERROR.match(reason)
    if passed is None or broke or section(outcome, "metadata")["graderError"].value:
        return None
    return VerdictRecord(passed, reason)
