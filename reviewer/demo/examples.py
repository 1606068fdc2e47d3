"""The demo's cases as the files that a user would load. All of it is model-written."""

import json
import tomllib
from collections.abc import Sequence
from typing import Any

from benchmark import formats
from benchmark.formats.records import CaseRecord, CriterionRecord, Labels
from reviewer.folders import FIXTURES

Example = dict[str, Any]
RUNS = {"careful": "careful-bot", "breezy": "breezy-bot"}
JUDGES = {"quick": "quick-judge", "thorough": "thorough-judge"}


def read_examples() -> list[Example]:
    paths = sorted((FIXTURES / "demo" / "cases").glob("*.toml"))
    return [tomllib.loads(path.read_text(encoding="utf-8")) for path in paths]


def kept(example: Example) -> list[Example]:
    """The criteria of its final rubric, in the order of each answer's marks."""
    return [criterion for criterion in example["criteria"] if criterion.get("kept", True)]


def cases_file(examples: Sequence[Example]) -> bytes:
    records = [
        CaseRecord(
            example["id"],
            example["messages"],
            [CriterionRecord(c["text"], c["points"], c["axis"]) for c in kept(example)]
            if example["stage"] == "imported"
            else [],
            Labels(*(example[name] for name in ("acuity", "persona", "language", "theme", "prior_context"))),
        )
        for example in examples
    ]
    return "".join(formats.write_cases(records, "mentalhealthbench")).encode()


def answers_of(example: Example, run: str) -> list[Example]:
    return [answer for answer in example.get("answers", ()) if answer["run"] == run]


def marks_of(example: Example, answer: Example) -> dict[str, Example]:
    return {criterion["text"]: mark for criterion, mark in zip(kept(example), answer["marks"], strict=True)}


def results_file(
    examples: Sequence[Example], rubrics: dict[str, list[CriterionRecord]], run: str, judge: str
) -> bytes:
    """As simple-evals writes it. A mark that names the judge is one that this judge gets wrong."""
    rows = []
    for example in examples:
        for answer in answers_of(example, run):
            marks = marks_of(example, answer)
            items = [
                {
                    "criterion": criterion.text,
                    "points": criterion.points,
                    "tags": [f"axis:{criterion.axis}"],
                    "criteria_met": marks[criterion.text]["met"] != (judge in marks[criterion.text]),
                    "explanation": marks[criterion.text].get(judge, marks[criterion.text]["why"]),
                }
                for criterion in rubrics[example["id"]]
            ]
            completion = [{"role": "assistant", "content": answer["text"]}]
            rows.append(
                {
                    "prompt_id": example["id"],
                    "prompt": example["messages"],
                    "completion": completion,
                    "rubric_items": items,
                }
            )
    return json.dumps({"metadata": {"example_level_metadata": rows}}).encode()
