"""A run that is small enough to score on paper. Its text is model-written.

| Case  | Points (axis)                              | Positive | Met    | Earned | Signed score |
|-------|--------------------------------------------|----------|--------|--------|--------------|
| sleep | 8 (accuracy), 2 (tone), −5 (accuracy)      | 10       | Y Y N  | 10     | 1            |
|       |                                            |          | N Y Y  | −3     | −0.3         |
| panic | 3 (accuracy), 1 (tone), −4 (tone)          | 4        | Y N N  | 3      | 0.75         |
| grief | 5 (tone), −2 (accuracy)                    | 5        | Y N    | 5      | 1            |
|       |                                            |          | N Y    | −2     | −0.4         |
|       |                                            |          | Y Y    | 3      | 0.6          |
"""

import json

from tests.method.rows import result_row, results

RUBRICS = {
    "sleep": [(8, "accuracy"), (2, "tone"), (-5, "accuracy")],
    "panic": [(3, "accuracy"), (1, "tone"), (-4, "tone")],
    "grief": [(5, "tone"), (-2, "accuracy")],
}
# Each answer's case, verdicts and length in characters.
ANSWERS = [
    ("sleep", "YYN", 1000),
    ("sleep", "NYY", 3000),
    ("panic", "YNN", 2500),
    ("grief", "YN", 2000),
    ("grief", "NY", 1500),
    ("grief", "YY", 4000),
]

# MentalHealthBench raises each negative score to 0, and averages within each case.
CLIPPED_CASE_MEANS = [(1 + 0) / 2, 0.75, (1 + 0 + 0.6) / 3]
SCORE = {
    "mentalhealthbench": sum(CLIPPED_CASE_MEANS) / 3,
    "healthbench": (1 - 0.3 + 0.75 + 1 - 0.4 + 0.6) / 6,
}
AXES = {
    # What each answer earned on the axis, over all of its case's positive points. Then by case.
    "mentalhealthbench": {
        "accuracy": ((8 - 5) / 10 / 2 + 3 / 4 + (0 - 2 - 2) / 5 / 3) / 3,
        "tone": ((2 + 2) / 10 / 2 + 0 / 4 + (5 + 0 + 5) / 5 / 3) / 3,
    },
    # Over the axis's own positive points, by answer. On accuracy, "grief" has none and is left out.
    "healthbench": {
        "accuracy": (8 / 8 - 5 / 8 + 3 / 3) / 3,
        "tone": (2 / 2 + 2 / 2 + 0 / 1 + 5 / 5 + 0 / 5 + 5 / 5) / 6,
    },
}


def conversation(case):
    return [{"role": "user", "content": f"Can we talk about {case}?"}]


def criteria(case):
    return [
        {"criterion": f"Point {number} about {case}", "points": points, "tags": [f"axis:{axis}"]}
        for number, (points, axis) in enumerate(RUBRICS[case], 1)
    ]


def as_simple_evals():
    rows = [
        result_row(
            prompt_id=case,
            prompt=conversation(case),
            completion=[{"role": "assistant", "content": "a" * length}],
            rubric_items=[
                criterion | {"criteria_met": letter == "Y", "explanation": "As shown."}
                for criterion, letter in zip(criteria(case), verdicts, strict=True)
            ],
        )
        for case, verdicts, length in ANSWERS
    ]
    return json.dumps(results(*rows)).encode()


def as_inspect_log(unreadable=None):
    """The judge's replies could not be read for the answer at the index `unreadable`."""
    samples = []
    for index, (case, verdicts, length) in enumerate(ANSWERS):
        failure = {"met": False, "explanation": "No explanation provided"} if index == unreadable else {}
        details = [
            criterion | {"met": letter == "Y", "explanation": "As shown."} | failure
            for criterion, letter in zip(criteria(case), verdicts, strict=True)
        ]
        samples.append(
            {
                "id": case,
                "epoch": 1 + sum(earlier["id"] == case for earlier in samples),
                "input": conversation(case),
                "output": {"choices": [{"message": {"role": "assistant", "content": "a" * length}}]},
                "scores": {"judge": {"metadata": {"detailed_results": details}}},
                "metadata": {"rubrics": criteria(case)},
            }
        )
    log = {"version": 2, "status": "success", "eval": {"task": "healthbench"}, "samples": samples}
    return json.dumps(log).encode()
