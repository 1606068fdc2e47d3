"""Builds the work that is counted, a project for each piece, and prints what the clinician is to do.

It runs inside the checkout that is measured, so it uses only what the baseline has too. The conversations,
criteria, points, axes and answers are HealthBench's. It has no drafts, so those are cut from its rubrics.
"""

import json
import os
import sys
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "reviewer.settings"
django.setup()

from reviewer.portal.ops import database  # noqa: E402
from reviewer.work import jobs  # noqa: E402
from tests import files  # noqa: E402
from tests.study import Study, row  # noqa: E402

SAMPLES = Path(os.environ["SAMPLES"])
RESULTS = SAMPLES / "gpt-4o-mini_allresults.json"
ANSWERS = json.loads(RESULTS.read_text())["metadata"]["example_level_metadata"]
CASES = [json.loads(line) for line in (SAMPLES / "healthbench_9_cases.jsonl").read_text().splitlines()]


def lines_of(rubric):
    """As (text, points, fields), rewards first."""

    def axis(item):
        return next(tag for tag in item["tags"] if tag.startswith("axis:")).removeprefix("axis:")

    lines = [(" ".join(item["criterion"].split()), item["points"], {"axis": axis(item)}) for item in rubric]
    return sorted(lines, key=lambda line: line[1] < 0)


def case_with(criteria):
    return next(case for case in CASES if len(case["rubrics"]) == criteria)


def project(name, prompt):
    study = Study(f"{name}-{sys.argv[1]}", "healthbench")
    study.load(files.jsonl({"prompt_id": "c", "prompt": prompt, "rubrics": [], "example_tags": []}))
    return study, study.case(), study.trio()


def scene(study, member, **plan):
    study.route()
    for job in jobs.claimable():
        jobs.run_if_free(job.id)
    session = study.client(member).cookies["consilium_session"].value
    return {"path": study.url("next"), "session": session, **plan}


def draft(name):
    answered = next(answer for answer in ANSWERS if len(answer["rubric_items"]) == 8)
    study, case, (first, _, _) = project(name, answered["prompt"])
    study.work(first, case)
    axes = {term["key"]: term["label"] for term in study.project.taxonomy["axis"]}
    lines = [(text, points, axes[more["axis"]]) for text, points, more in lines_of(answered["rubric_items"])]
    return scene(study, first, lines=lines, axes=list(axes.values()))


def drafted(name, prompt, one, other):
    study, case, trio = project(name, prompt)
    if name == "match":
        study.use_two()
    study.draft(trio[0], case, *one)
    study.draft(trio[1], case, *other)
    return study, case, trio


def merge(name="merge"):
    """13 criteria as 19 lines: 2 that both wrote alike, 4 that one wrote shorter and lighter, and 7 alone."""
    real = case_with(13)
    lines = lines_of(real["rubrics"])
    alike, shared, alone = lines[0:4:2], lines[4:12:2], [*lines[1::2], lines[12]]

    def shorter(text, points, more):
        words = text.split()
        return " ".join(words[: 2 * len(words) // 3]), points + (1 if points < 0 else -1) or 2, more

    cut = [shorter(*line) for line in shared]
    study, case, trio = drafted(
        name, real["prompt"], [*alike, *shared, *alone[::2]], [*alone[1::2], *cut, *alike]
    )
    pairs = [(text, text, None) for text, _, _ in alike]
    pairs += [(one[0], other[0], abs(one[1])) for one, other in zip(shared, cut, strict=True)]
    return scene(study, study.lot(case)[0] if name == "match" else trio[2], pairs=pairs)


def unpaired(name, prompt, lines):
    study, _, trio = drafted(name, prompt, lines[::2], lines[1::2])
    return scene(study, trio[2])


def confirm():
    real = case_with(19)
    lines = lines_of(real["rubrics"])
    study, case, trio = drafted("confirm", real["prompt"], lines[::2], lines[1::2])
    study.merge(trio[2], case, *(row(t, p, key=str(n), **more) for n, (t, p, more) in enumerate(lines)))
    return scene(study, trio[1])


def grade():
    study = Study(f"grade-{sys.argv[1]}", "healthbench")
    grader = study.join("Grader")
    study.draw(study.load(RESULTS.read_bytes(), run="run").run)
    return scene(study, grader, answers=len(study.held(grader)))


database.prepare()
longest = case_with(19)
short = sorted((line for case in CASES for line in lines_of(case["rubrics"])), key=lambda line: len(line[0]))
scenes = {"draft": draft("draft"), "merge": merge(), "confirm": confirm(), "grade": grade()}
if hasattr(Study, "use_two"):  # the baseline has rounds of three alone
    scenes["match"] = merge("match")
scenes["ten"] = unpaired("ten", longest["prompt"], short[:10])
scenes["nineteen"] = unpaired("nineteen", longest["prompt"], lines_of(longest["rubrics"]))
scenes["axes"] = draft("axes")
print(json.dumps(scenes))
