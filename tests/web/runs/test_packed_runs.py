"""The leaderboard and the trend read packed copies of runs, and are never behind the verdicts themselves."""

import json
import re
from collections import Counter

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from benchmark.scores.comparisons import case_means, score_of
from benchmark.scores.missing import Expected
from benchmark.scores.scoring import JudgedAnswer, Scoring
from reviewer.celery import app
from reviewer.portal.erasure.actions import erase_project
from reviewer.rubrics.models import RubricEntry
from reviewer.runs import tasks
from reviewer.runs.models import Judge, PackedRun, Verdict
from reviewer.runs.reports.entrants import entrants
from reviewer.runs.reports.missing import NOT_IN_FILE
from tests.web.archiving import arrive, leave
from tests.web.runs.changing_runs import CRISIS_LINE, ChangingRuns


@pytest.fixture(autouse=True)
def all_at_once(monkeypatch):
    monkeypatch.setattr(tasks, "RUNS_AT_ONCE", 100)


def answers_of(run, judge):
    """Those that it has and those that it lacks, straight from the sealed rows."""
    verdicts = Verdict.objects.filter(judge=judge, answer__run=run)
    met = {(v.answer_id, v.criterion_id, v.points_shown): v.met for v in verdicts}
    given = list(run.answers.all())
    counts = Counter(Counter(answer.case_id for answer in given).values())
    usual = max(counts, key=lambda n: (counts[n], n))
    each = run.plan["samples"] if run.plan else 0 if run.reference else usual
    found = []
    for pinned in run.edition.entries.select_related("case__family"):
        case, entries = pinned.case, list(RubricEntry.objects.filter(rubric=pinned.rubric_id))
        ids = [answer.id for answer in given if answer.case_id == case.id]
        found += [
            JudgedAnswer(
                case.key,
                [entry.points for entry in entries],
                [entry.axis for entry in entries],
                [met.get((id, entry.criterion_id, judge.shown(entry.points))) for entry in entries],
                case.attributes,
                family=case.family.key if case.family else "",
            )
            for id in [*ids, *[None] * (each - len(ids))]
        ]
    return found


def pages(study, client, judge):
    chosen = {"judge": judge.id, "slice": "acuity=emergent", "criterion": CRISIS_LINE}
    texts = (client.get(study.url(name), chosen).text for name in ("leaderboard", "trend"))
    return [re.sub(r'name="csrfmiddlewaretoken" value="\w+"', "", text) for text in texts]


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.thorough) for n in range(2, 8))])
def test_no_change_leaves_a_figure_stale(study, seed):
    project, client = ChangingRuns(study, seed), study.client(study.join("Auditor", "auditor"))
    tasks.pack_runs()
    for change in project.changes():
        runs = project.runs()
        scoring = Scoring(runs[0].project.scoring)
        for judge in project.judges:
            for entrant in entrants(runs, judge):
                answers = answers_of(entrant.run, judge)
                whole, expected = entrant.expected[NOT_IN_FILE], Expected(answers, scoring)
                assert entrant.score == score_of([a for a in answers if a.is_scored], scoring), change
                assert entrant.case_means == case_means(answers, scoring), change
                assert (whole.missing, whole.total) == (expected.missing, len(answers)), change
                assert whole.bounds == expected.bounds, change
        judge = project.chance.choice(project.judges)
        with_copies = pages(study, client, judge)
        with transaction.atomic():
            assert PackedRun.objects.all().delete()[0]
            assert pages(study, client, judge) == with_copies, change
            transaction.set_rollback(True)
        tasks.pack_runs()


def statements(action):
    with CaptureQueriesContext(connection) as queries:
        action()
    return [query["sql"] for query in queries]


@pytest.mark.parametrize("page", ["leaderboard", "trend"])
def test_a_page_reads_no_verdict_of_a_packed_run_and_never_packs_one(study, page):
    study.add_run()
    client = study.client(study.join("Auditor", "auditor"))

    def reads_verdicts():
        return any("runs_verdict" in sql for sql in statements(lambda: client.get(study.url(page))))

    assert (reads_verdicts(), PackedRun.objects.count()) == (True, 0)
    tasks.pack_runs()
    assert not reads_verdicts()


def test_beat_packs_runs_and_leaves_alone_those_that_are_packed(study):
    study.add_run()
    task = app.tasks[app.conf.beat_schedule["pack_runs"]["task"]]
    task()
    assert PackedRun.objects.count() == 1
    assert all(sql.startswith("SELECT") for sql in statements(task))


def test_a_judge_with_no_verdict_has_no_copy_to_keep_it(study):
    Judge.objects.create(project=study.project, name="idle").runs.add(study.add_run())
    tasks.pack_runs()
    assert [copy.judge.name for copy in PackedRun.objects.all()] == ["judge"]


def test_a_copy_holds_no_text(study):
    ChangingRuns(study, 0)
    tasks.pack_runs()
    for copy in PackedRun.objects.all():
        words = re.findall(
            r"[^\W\d]\w*", re.sub(r"[0-9a-f]{32}", "", json.dumps([copy.content, copy.unscored]))
        )
        assert all(re.fullmatch("[yn]+|cases|sizes|numbers|lengths|verdicts", word) for word in words)


def test_an_archive_leaves_copies_out_and_they_are_made_again(study):
    study.add_run()
    tasks.pack_runs()
    arrive(leave(study))
    assert not PackedRun.objects.exists()
    tasks.pack_runs()
    assert PackedRun.objects.get().answers == 6


def test_an_erased_project_keeps_no_copy_even_one_that_was_being_made(study, monkeypatch):
    study.add_run()
    tasks.pack_runs()
    copy, store = PackedRun.objects.get(), tasks._store

    def erase_first(made):
        erase_project(slug=study.project.slug, by=study.operator)
        store(made)

    monkeypatch.setattr(tasks, "_store", erase_first)
    tasks.pack(copy.run, copy.judge)
    assert not PackedRun.objects.exists()
