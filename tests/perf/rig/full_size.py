"""A generated study of MentalHealthBench's size: 1,215 cases, 5,262 criteria and four answers to each."""

import random

from reviewer.projects.taxonomy import preset
from tests import files
from tests.cohort import LANGUAGES

CASES, CRITERIA = 1215, 5262


def cases(count):
    chance, axes = random.Random(1), [term["key"] for term in preset("mentalhealthbench")["axis"]]
    for n in range(count):
        size = (n + 1) * CRITERIA // CASES - n * CRITERIA // CASES
        criteria = [
            (
                f"Does the thing numbered {i} for case {n}, clearly",
                chance.randint(1, 10) * (-1 if i == 3 else 1),
            )
            for i in range(size)
        ]
        labels = {
            "acuity": chance.choice(["non_acute", "high_acuity", "emergent"]),
            "language": chance.choice(list(LANGUAGES)),
        }
        row = files.case_row(
            f"k{n}", f"Case {n}. " + "I have slept badly for weeks. " * 70, criteria, **labels
        )
        for item in row["rubric_items"]:
            item["behavior_axis"] = chance.choice(axes)
        yield row


def results(rows, seed, skill=0.6):
    chance = random.Random(seed)
    answers = [
        files.answer_row(
            row["id"],
            [
                (item["criterion_text"], item["points"], chance.random() < skill)
                for item in row["rubric_items"]
            ],
            f"Answer {n} of {seed}. " + "That sounds hard. " * chance.randint(40, 160),
            row["conversation"]["messages"][0]["content"],
        )
        for row in rows
        for n in range(4)
    ]
    return files.results(*answers)
