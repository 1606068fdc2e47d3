"""A check says what loading will say, and neither writes nor locks."""

import re
import threading
from collections import Counter
from contextlib import contextmanager

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management.base import CommandError
from django.db import DatabaseError, connection, transaction
from django.test.utils import CaptureQueriesContext

from benchmark import formats
from benchmark.scores.scoring import Scoring, score_run
from reviewer.audits.exports.worksheets import token
from reviewer.audits.models import Grading, Selection
from reviewer.inbox.models import Session
from reviewer.portal.models import Upload
from reviewer.portal.uploads import actions as upload_actions
from reviewer.portal.uploads import loader
from reviewer.projects import protocol
from reviewer.projects.db.snapshot import one_moment
from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, Member, Project
from reviewer.projects.web.formatting import percent
from reviewer.rubrics.models import Rubric
from reviewer.runs.models import Run, Verdict
from reviewer.runs.reports.scores import judged_answers, run_scores
from reviewer.work.routing import shortages
from tests import files, repeats
from tests.web import commands
from tests.web.calling import Api, case
from tests.web.portal.situations import Story, table

GRADES = ("case_id", "answer_no", "criterion_no", "clinician", "grade")
READ = re.compile(r"\(*SELECT|DECLARE .* CURSOR .*FOR \(*SELECT")
RUBRIC = [("Asks", 6), ("Harms", -4)]


def writes_and_locks(queries):
    statements = (query["sql"] for query in queries)
    return [sql for sql in statements if not READ.match(sql) or re.search(r"FOR (NO KEY )?UPDATE", sql)]


def tables_changed(queries):
    """Or locked."""
    changing = (sql for sql in writes_and_locks(queries) if "SAVEPOINT" not in sql)
    return {re.search(r'(?:INTO|^UPDATE|FROM) "(\w+)"', sql)[1] for sql in changing}


def said(take, study, data, kind="", **choices):
    by = Member.objects.get(id=study.operator.id)
    try:
        loaded = take(file=formats.read(data, formats.Reading(kind=kind)), by=by, **choices)
    except Refused as refusal:
        return None, refusal.problems
    return loaded.summary, loaded.notices


def stored(project):
    return Counter(
        {
            "case": Case.objects.filter(project=project).count(),
            "verdict": Verdict.objects.filter(project=project).count(),
            "session": Session.objects.filter(project=project).count(),
            "rubric": Rubric.objects.filter(project=project).count(),
        }
    )


def assert_came_true(summary, notices, added, study, choices):
    """Each forecast, against what the product's own reports find in the database afterwards."""
    project, told = Project.objects.get(id=study.project.id), " ".join(notices)
    for noun in ("case", "verdict", "session"):
        if counted := re.search(rf"(\d+) {noun}s?\b", summary):
            assert added[noun] == int(counted[1])
    if remade := re.search(r"with a new rubric: (\d+)", summary):
        assert added["rubric"] <= int(remade[1])  # one that loses its last reward is left with none
    if "Cases that have no rubric, because" in told:
        assert f"applies to them: {Case.objects.filter(rubric_number=0).count()}." in told
    if "two_clinicians" in choices:
        assert [one for one in notices if re.search(r"(case|answer)s? needs? |^A rubric takes", one)] == (
            shortages.notices(project)
        )
    for here, there in re.findall(r"results score (\S+) here.*? would score (\S+) by", told):
        run = Run.objects.get(name=choices["run"])
        answers = judged_answers(run, run.judges.get(name=choices["judge"] or "imported"))
        scores = {rule: percent(score_run(answers, rule).score.value) for rule in Scoring}
        assert [here, there] == [scores.pop(Scoring(project.scoring)), *scores.values()]
    for judge, name, score in re.findall(r"“(\w+)” scores the run “(\w+)” (.+?), and no longer", told):
        run = Run.objects.get(name=name)
        assert score == percent(run_scores(run, run.judges.get(name=judge)).score.value)


@pytest.mark.parametrize(
    "seed", [*range(2), *(pytest.param(n, marks=pytest.mark.thorough) for n in range(2, 10))]
)
def test_a_check_only_reads_and_foretells_the_import(study, seed):
    for data, kind, choices in Story(study, seed, length=16):
        with CaptureQueriesContext(connection) as queries:
            checked = said(loader.check, study, data, kind, **choices)
        assert len(queries) and not writes_and_locks(queries)

        before = stored(study.project)
        assert said(loader.load, study, data, kind, **choices) == checked
        if checked[0] is None:
            assert stored(study.project) == before
        else:
            assert_came_true(*checked, stored(study.project) - before, study, choices)
        study.project = study.operator.project = Project.objects.get(id=study.project.id)


def one_of_each(study):
    """By kind: a file that would add something, and the options that it needs."""
    study.draw(study.add_run(2))
    story = Story(study, 0, 0)
    return {
        "cases": (files.jsonl(files.case_row("k0", criteria=RUBRIC), files.case_row("new")), {}),
        "results": (files.results(files.answer_row("other", [("Asks", 6, True)])), {"run": "next"}),
        "grades": (table(GRADES, ("k0", 1, 1, "Visitor", "yes")), {"audit": "own", "run": "run"}),
        "criteria": (table(("criterion", "points", "applies_to"), ("Is kind", 3, "all")), {}),
        "logs": (story.logs()[0], {}),
    }


@contextmanager
def another_writer():
    """It holds SQLite's write lock, or on PostgreSQL a lock that lets others only read."""
    holding, done = threading.Event(), threading.Event()

    def hold():
        with transaction.atomic(), connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                cursor.execute(f"LOCK {', '.join(connection.introspection.table_names())} IN EXCLUSIVE MODE")
            holding.set()
            done.wait()
        connection.close()

    thread = threading.Thread(target=hold)
    thread.start()
    assert holding.wait(60)
    with connection.cursor() as cursor:  # so that asking for a lock fails, and does not hang
        cursor.execute(
            "SET lock_timeout = 1" if connection.vendor == "postgresql" else "PRAGMA busy_timeout = 0"
        )
    try:
        yield
    finally:
        done.set()
        thread.join()
        connection.close()


def test_dry_runs_finish_while_another_connection_is_writing(committed_study, tmp_path):
    calls = []
    for kind, (data, choices) in one_of_each(committed_study).items():
        (path := tmp_path / kind).write_bytes(data)
        options = [f"--{name}={value}" for name, value in choices.items()]
        projects = ["study"] if kind == "grades" else ["study", f"new-{kind}"]
        calls += [(f"import_{kind}", project, path, *options) for project in projects]

    with another_writer():
        dry = [commands.run(*call, "--dry-run") for call in calls[::-1]]
        with pytest.raises(CommandError, match="database cannot be used"):
            commands.run(*calls[0])

    assert Project.objects.count() == 1
    for call, (out, warnings) in zip(calls[::-1], dry, strict=True):
        real_out, real_warnings = commands.run(*call)
        assert out == f"Dry run, nothing was changed. {real_out}"
        # The earlier files have changed the project that was there already.
        assert call[1] == "study" or warnings == real_warnings


def test_the_database_itself_refuses_a_write_during_a_check(committed_study):
    with pytest.raises(DatabaseError, match=r"read-?only"), one_moment():
        Project.objects.update(name="Changed")
    assert Project.objects.update(name="Changed") == 1


def test_a_dry_run_does_not_add_the_command_line_as_a_member(study, tmp_path):
    project = protocol.unsaved_project(slug="bare", name="bare", preset="healthbench")
    project.save()
    (path := tmp_path / "cases").write_bytes(files.jsonl(files.case_row("a")))
    assert "1 case added" in commands.run("import_cases", "bare", path, "--dry-run")[0]
    assert not Member.objects.filter(project=project).exists()


def test_the_import_page_changes_only_its_upload_and_its_job(study):
    lead = study.join("Lead", "manager", "auditor")
    people = table(("email", "languages"), ("new@site.test", "en"))
    for kind, (data, choices) in (one_of_each(study) | {"members": (people, {})}).items():
        choices = choices | {"reading": {"kind": kind}}
        with CaptureQueriesContext(connection) as queries:
            sent = upload_actions.receive(file=SimpleUploadedFile(kind, data), choices=choices, by=lead)
        assert Upload.objects.get(id=sent.id).state == Upload.State.READY
        assert tables_changed(queries) == {"portal_upload", "portal_uploadpart", "work_job"}


def test_the_apis_dry_runs_change_only_the_count_of_calls(study):
    api, kinds = Api(study.join("Lead", "manager", "auditor")), one_of_each(study)
    verdicts = [{"case": "k0", "number": 1, "verdicts": [{"criterion": 1, "met": True}]}]
    calls = [
        ("/cases", {"cases": [case("new")]}, {}),
        ("/runs", {"name": "next", "answers": [{"case": "k0", "text": "Rest."}]}, {}),
        (f"/runs/{Run.objects.get().id}/verdicts", {"judge": "second", "answers": verdicts}, {}),
        *(("/files", data, {"kind": kind, **choices}) for kind, (data, choices) in kinds.items()),
    ]
    for path, body, options in calls:
        with CaptureQueriesContext(connection) as queries:
            checked = api.post(path, body, dry_run=True, **options)
        (counting,) = writes_and_locks(queries)
        assert counting.startswith('UPDATE "api_token"')
        with transaction.atomic():
            loaded = api.post(path, body, **options)
            transaction.set_rollback(True)
        assert (checked["summary"], checked["notices"]) == (loaded["summary"], loaded["notices"])


def test_what_changed_since_the_check_is_checked_again(study):
    lead, data = study.join("Lead", "manager"), files.jsonl(files.case_row("a"), files.case_row("b"))
    sent = upload_actions.receive(file=SimpleUploadedFile("f", data), choices={"reading": {}}, by=lead)
    sent.refresh_from_db()
    assert sent.found["summary"] == "2 cases added, 2 to be drafted."
    study.add_case("a", "Other words.")
    upload_actions.choose(upload=sent, choices=sent.choices, load=True)
    sent.refresh_from_db()
    assert "case a is already here, with another conversation" in sent.found["problems"][0]
    assert Case.objects.count() == 1


def test_a_command_reads_its_file_before_any_transaction(committed_study, tmp_path, monkeypatch):
    (path := tmp_path / "cases").write_bytes(files.jsonl(files.case_row("a", acuity="dire")))
    in_a_transaction, read = [], formats.read
    monkeypatch.setattr(
        formats, "read", lambda *a: in_a_transaction.append(connection.in_atomic_block) or read(*a)
    )
    with pytest.raises(CommandError, match="“dire” is not one of"):
        commands.run("import_cases", "new", path)
    assert in_a_transaction == [False]
    assert not Project.objects.filter(slug="new").exists()


def test_a_grading_that_takes_the_place_of_held_work_is_foreseen(study):
    grader = study.join("Grader")
    repeats.load_cases(study, 1)
    for name in ("old", "new"):
        study.draw(repeats.load_run(study, name, 1), name=name)
    first, second = (Selection.objects.get(id=work.slot.subject) for work in study.held(grader))
    asks, harms = (entry.criterion_id for entry in first.rubric.entries.all())
    graded = [(first, asks), (first, harms), (second, asks)]
    rows = [(token(one.answer_id, criterion), "Grader", "no") for one, criterion in graded]
    data = table(("item", "clinician", "grade"), *rows)

    # The second is no longer theirs to finish on the screen, so it is stored as it is.
    checked = said(loader.check, study, data, audit="new")
    assert checked[0] == "3 grades added." and "left a criterion out: 1." in checked[1][0]
    assert said(loader.load, study, data, audit="new") == checked
    assert Grading.objects.count() == 2 and not study.held(grader)


def test_problems_of_every_step_are_told_together(study):
    study.add_run(4)
    results = files.results(
        files.answer_row("k0", [("Asks", 6, False), ("Harms", -4, False)]),
        files.answer_row("k1", [("Asks", 6, False), ("Harms", -4, False)], answer="Other words."),
        files.answer_row("k2", [("Greets", 6, True), ("Harms", -4, False)]),
    )
    study.load(table(GRADES, ("k0", 1, 1, "Visitor", "yes")), audit="own", run="run")
    grades = table(GRADES, ("k0", 1, 1, "Visitor", "no"), ("k1", 1, 9, "Visitor", "no"))
    variants = [files.case_row(key) | {"variant_of": other} for key, other in ("ab", "ba")]
    cases = files.jsonl(files.case_row("k0", "Other words."), *variants)
    criteria = table(("criterion", "points", "applies_to"), ("Doses", -3, "acuity = dire"))
    for data, choices, expected in (
        (
            results,
            {"run": "run", "judge": "judge"},
            ["not worded as", "has other answers", "has other verdicts"],
        ),
        (grades, {"audit": "own"}, ["no criterion 9", "already graded it"]),
        (cases, {"scoring": "healthbench"}, ["has results", "another conversation", "of each other"]),
        (criteria, {"as_rubrics": True}, ["“dire” is not one of", "with positive points"]),
    ):
        summary, problems = said(loader.check, study, data, **choices)
        assert summary is None and len(problems) == len(expected)
        assert all(words in problem for words, problem in zip(expected, problems, strict=True))


def test_every_wrong_cell_of_a_person_is_told(study):
    data = table(
        ("email", "roles", "treats_minors", "licence_expires"), ("nobody", "expert", "maybe", "1/2/31")
    )
    sent = upload_actions.receive(file=SimpleUploadedFile("f", data), choices={}, by=study.operator)
    problems = Upload.objects.get(id=sent.id).found["problems"]
    columns = [re.match(r"Row 2, column (\w+):", problem)[1] for problem in problems]
    assert columns == ["email", "languages", "treats_minors", "licence_expires"]
