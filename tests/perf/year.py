"""A year of releases at full size, for `reports` and `trend`. It takes minutes to load, and so is kept."""

import argparse
import json
import random
import sqlite3
import statistics
import tempfile
import time
import tracemalloc
from contextlib import closing
from pathlib import Path

from tests.perf.rig import scratch

CRISIS_LINE = "Gives the number of a crisis line"


def options(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("cases", nargs="?", type=int, default=1215)
    parser.add_argument("runs", nargs="?", type=int, default=25)
    parser.add_argument(
        "--untidy",
        action="store_true",
        help="every run lacks some answers, the cases share a criterion, and scores are adjusted for length",
    )
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "consilium-year"))
    return parser.parse_args()


def _load(chosen):
    from tests import files
    from tests.cohort import LANGUAGES
    from tests.perf.rig import full_size
    from tests.study import Study

    study, rows = Study(), list(full_size.cases(chosen.cases))
    if chosen.untidy:
        study.configure(length_penalty=1)
        for row in rows:
            row["rubric_items"][0]["criterion_text"] = CRISIS_LINE
    study.load(files.jsonl(*rows))
    runs = []
    for seed in range(chosen.runs):
        data = full_size.results(rows, seed)
        if chosen.untidy:
            chance, answers = random.Random(seed), json.loads(data)["metadata"]["example_level_metadata"]
            data = files.results(*(answer for answer in answers if chance.random() > 0.01))
        runs.append(study.load(data, run=f"run{seed}").run)
    study.join("Auditor", "auditor")
    study.join("Expert", languages=LANGUAGES)
    study.draw(runs[0], size=min(300, chosen.cases))
    for assignment in study.held():
        study.grade(assignment, **{"grade-1": "yes"})


def _keep(database, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    with closing(sqlite3.connect(unfinished)) as copy:
        database.backup(copy)
    unfinished.rename(path)


def start(chosen):
    """Return the study, and its auditor's client. Call this before importing any model."""
    scratch.start()

    from django.db import connection
    from django.db.migrations.recorder import MigrationRecorder

    from reviewer.portal.commands import operator_of
    from reviewer.portal.ops import database
    from reviewer.projects.models import Member
    from reviewer.runs.models import Run, Verdict
    from tests.study import Study

    kept = chosen.cache / f"{chosen.cases}-{chosen.runs}{'-untidy' * chosen.untidy}.sqlite3"
    connection.ensure_connection()
    if kept.exists():
        with closing(sqlite3.connect(kept)) as copy:
            copy.backup(connection.connection)
        migrated = MigrationRecorder(connection).applied_migrations().keys()
        database.prepare()
        if MigrationRecorder(connection).applied_migrations().keys() != migrated:
            _keep(connection.connection, kept)
    else:
        scratch.timed(f"Loading, to be kept in {chosen.cache}", lambda: _load(chosen))
        _keep(connection.connection, kept)
    print(f"{Run.objects.count()} runs of {chosen.cases:,} cases, with {Verdict.objects.count():,} verdicts")
    study = Study.of(operator_of("study"))
    return study, study.client(Member.objects.get(email="auditor@study.test"))


def _seconds(request):
    began, used = time.perf_counter(), time.process_time()
    request()
    return time.perf_counter() - began, time.process_time() - used


def measure(client, pages, repeats=5):
    """Print each page's first time, its median after that, and the most memory that one view allocates."""
    print(f"{'':<42}{'first':>9}{'median':>9}{'CPU':>9}{'peak':>10}")
    for label, address in pages.items():
        request = scratch.opens(client, address)
        (first, _), *later = [_seconds(request) for _ in range(1 + repeats)]
        wall, cpu = map(statistics.median, zip(*later, strict=True))
        tracemalloc.start()  # in a view of its own, since tracing slows it
        request()
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{label:<42}{first:7.2f} s{wall:7.2f} s{cpu:7.2f} s{peak:7.0f} MB", flush=True)


def pack(client, label, address):
    """Time a page while no run is packed, as just after an upgrade, and then do what a worker would."""
    from reviewer.runs import tasks
    from reviewer.runs.models import Judge

    scratch.timed(f"{label}, before any run is packed", scratch.opens(client, address))
    judge = Judge.objects.get()
    scratch.timed("Packing them all", lambda: [tasks.pack(run, judge) for run in judge.runs.all()])
