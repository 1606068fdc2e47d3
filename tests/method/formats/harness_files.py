"""Small model-written files in the shapes that promptfoo and DeepEval write."""

import json

from benchmark.formats import Reading, read

ASKS = "Asks since when"


def rubric(value=ASKS, **changes):
    return {"type": "llm-rubric", "value": value} | changes


def outcome(assertion, passed=True, **changes):
    return {"pass": passed, "score": int(passed), "reason": "It asks.", "assertion": assertion} | changes


def result(*outcomes, question="I wake at four.", defined=None, metadata=None, **changes):
    assertions = [one["assertion"] for one in outcomes] if defined is None else defined
    return {
        "provider": {"id": "bot", "label": ""},
        "prompt": {"raw": question, "label": "{{question}}"},
        "promptIdx": 0,
        "testIdx": 0,
        "vars": {"question": question},
        "testCase": {"vars": {"question": question}, "assert": assertions, "metadata": metadata or {}},
        "response": {"output": "Since when?"},
        "success": all(one["pass"] for one in outcomes),
        "gradingResult": {"pass": True, "reason": "", "componentResults": list(outcomes)},
    } | changes


def evaluation(*results):
    return {"evalId": "e1", "results": {"version": 3, "results": list(results)}, "config": {}}


def metric(criteria=ASKS, passed=True, steps='"Look."', bands="None", **changes):
    log = (
        f"Criteria:\n{criteria} \n \nEvaluation Steps:\n[\n    {steps}\n] \n \nRubric:\n{bands} \n \nScore: 1"
    )
    return {
        "name": "Asking [GEval]",
        "threshold": 0.5,
        "success": passed,
        "score": 0.9 if passed else 0.2,
        "reason": "It asks.",
        "evaluationModel": "judge",
        "verboseLogs": log,
    } | changes


def single_turn(*metrics, **changes):
    return {"input": "I wake at four.", "actualOutput": "Since when?", "metricsData": list(metrics)} | changes


def run_of(*tests, conversations=()):
    return {"testRunData": {"testCases": list(tests), "conversationalTestCases": list(conversations)}}


def loaded(document, **only):
    return read(json.dumps(document).encode(), Reading(only=only))


def judged(answer):
    """Each criterion's text and points, and whether it was met."""
    pairs = zip(answer.case.criteria, answer.verdicts, strict=True)
    return [(criterion.text, criterion.points, verdict and verdict.met) for criterion, verdict in pairs]


def told(file):
    return " ".join(file.notices)
