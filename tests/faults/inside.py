"""What the drills ask of an installation, in a process of its own: `consilium shell` calls `answer`."""

import json
import os
import signal
from collections import Counter
from pathlib import Path

from django.conf import settings
from django.core.management import call_command

from benchmark.providers.calls import Settings
from reviewer.audits.models import Grading
from reviewer.portal.archive import importer as archive_importer
from reviewer.portal.commands import operator_of
from reviewer.portal.erasure import whole_project
from reviewer.projects import events
from reviewer.projects.events import first_broken_event
from reviewer.projects.models import Event, Project
from reviewer.rubrics.models import Draft
from reviewer.runs import definitions, endpoints
from reviewer.runs.execution import operations
from reviewer.runs.models import Operation, Run, Verdict
from reviewer.work.models import Assignment, Job
from tests import files
from tests.study import Study

ANSWERS, CASES, EACH, SLEEPERS = 400, 300, 4, 12
BULK = 1200


def stage():
    """Graders read English and drafters Spanish, so that both kinds of work are always going on."""
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    study = Study()
    people = [study.join(f"{code}{n}", languages=[code]) for code in ("en", "es") for n in range(EACH)]
    study.load(files.jsonl(*(files.case_row(f"d{n}", language="es") for n in range(CASES))))
    study.draw(study.add_run(ANSWERS))
    # Nobody here ever opens a page, so only the sweep and a worker can move this project's work.
    idle = Study("idle")
    for n in range(SLEEPERS):
        idle.join(f"Sleeper{n}")
    idle.add_case()
    idle.route()
    return [{name: c.value for name, c in study.client(member).cookies.items()} for member in people]


def die_in(job, folder):
    """`kill -9` this process in the middle of a large job's writing. Each is about the project “bulk”."""
    path, archive = Path(folder) / "results.json", Path(folder) / "bulk.zip"
    verdicts = [("Asks", 6, True), ("Harms", -4, False)]
    path.write_bytes(files.results(*(files.answer_row(f"b{n}", verdicts) for n in range(BULK))))
    module, name, command = {
        "import": (events, "_append", ["import_results", "bulk", path, "--run", "run"]),
        "erasure": (whole_project, "give_way", ["erase", "bulk", "--everything", "bulk"]),
        "archive": (archive_importer, "_check_grades", ["import_archive", archive]),
    }[job]
    real = getattr(module, name)

    def dying(*arguments):
        real(*arguments)
        os.kill(os.getpid(), signal.SIGKILL)

    setattr(module, name, dying)
    call_command(*map(str, command))


def judge(name, url):
    by = operator_of("study")
    endpoint = endpoints.for_command(provider="openai", base_url=url, concurrency=8, per_minute=None)
    operation = definitions.plan_judging(
        run=Run.objects.get(),
        name=name,
        settings=Settings(name, 100),
        terms=definitions.Terms(endpoint),
        by=by,
    )
    operations.start(operation=operation, by=by)


def records(judge):
    """Everything that the checks compare, from the rows that count and not from the autosaves."""
    submissions = [
        [
            str(grading.assignment_id),
            sorted([g.criterion.text, g.value, g.comment] for g in grading.grades.all()),
        ]
        for grading in Grading.objects.prefetch_related("grades__criterion")
    ] + [
        [str(draft.assignment_id), [[c.text, c.points] for c in draft.criteria.all()]]
        for draft in Draft.objects.prefetch_related("criteria")
    ]
    operation = Operation.objects.get(judge__name=judge)
    live = Assignment.objects.exclude(state="ended")
    events = Event.objects.filter(action__in=["grading.submitted", "draft.submitted"])
    stored = Event.objects.filter(action="calls.stored", subject=operation.id)
    verdicts = Verdict.objects.filter(judge=operation.judge_id).values_list(
        "answer", "criterion__text", "met"
    )
    projects = [None, *Project.objects.values_list("id", flat=True)]
    return {
        "submissions": submissions,
        "logged": list(Counter(events.values_list("subject", flat=True)).values()),
        "marked_submitted": [str(id) for id in live.filter(state="submitted").values_list("id", flat=True)],
        "holders": [str(slot) for slot in live.values_list("slot", flat=True)],
        "verdicts": [[str(answer), text, met] for answer, text, met in verdicts],
        "verdicts_due": 2 * ANSWERS,
        "verdicts_counted": [operation.finished, sum(event.details["count"] for event in stored)],
        "calls_billed": operation.output_tokens // 20,
        "broken_events": [number for id in projects if (number := first_broken_event(id))],
        "failed_jobs": list(Job.objects.filter(state="failed").values_list("kind", flat=True)),
    }


def answer(question):
    name, *arguments = json.loads(question)
    print(json.dumps({"stage": stage, "judge": judge, "records": records}[name](*arguments)))
