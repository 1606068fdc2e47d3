"""A manager's large changes hold no lock while they are worked out, and are still whole or absent."""

import threading
from datetime import timedelta
from io import BytesIO

import pytest
from django.db import connection, connections, transaction
from django.utils import timezone

from benchmark import formats
from reviewer.audits.models import Counted, Grade, Grading
from reviewer.portal.archive import exporter, importer
from reviewer.portal.erasure import actions as erasure
from reviewer.portal.erasure import retention, whole_project
from reviewer.portal.uploads import loader
from reviewer.projects import long_actions
from reviewer.projects.db import bulk, table_order
from reviewer.projects.errors import Refused
from reviewer.projects.events import first_broken_event
from reviewer.projects.models import Case, CaseVersion, Event, Project
from reviewer.rubrics.cases.actions import label_cases
from reviewer.rubrics.editions.actions import freeze_edition
from reviewer.rubrics.models import Round, Rubric, RubricEntry
from reviewer.rubrics.shared import following
from reviewer.runs.models import Answer, Run, Verdict
from reviewer.work import jobs
from reviewer.work.models import Assignment, Exposure, Job
from tests import files, library, logs
from tests.study import Study

CRITERIA = (("Asks", 6), ("Harms", -4))
MANY = 130  # cases: more than one turn's worth, and enough rows to be staged


class Killed(BaseException):
    """Stands for the death of the process, which no `except Exception` sees."""


def elsewhere(work):
    """On another connection, as another person would. It fails if that has to wait for this one."""
    outcome = []

    def run():
        try:
            with connection.cursor() as cursor:
                is_sqlite = connection.vendor == "sqlite"
                cursor.execute("PRAGMA busy_timeout = 0" if is_sqlite else "SET lock_timeout = 1")
            outcome.append(work())
        except Exception as error:
            outcome.append(error)
        finally:
            connections.close_all()

    thread = threading.Thread(target=run)
    thread.start()
    thread.join()
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]


def after_each_plan(monkeypatch, interrupt):
    """Call `interrupt` with the number of each of this thread's plans, before it is stored."""
    plans, take, own = [], loader._take, threading.current_thread()

    def taking(file, choices, by, changes):
        loaded = take(file, choices, by, changes)
        if threading.current_thread() is own:
            plans.append(changes)
            interrupt(len(plans))
        return loaded

    monkeypatch.setattr(loader, "_take", taking)
    return plans


def dies_at(monkeypatch, module, name, call):
    calls, real = [], getattr(module, name)

    def dying(*arguments, **named):
        calls.append(None)
        if len(calls) == call:
            raise Killed
        return real(*arguments, **named)

    monkeypatch.setattr(module, name, dying)


def let_the_sweep_run():
    Job.objects.update(due_at=timezone.now() - timedelta(seconds=1), leased_until=None)
    for id in list(jobs.claimable().values_list("id", flat=True)):
        jobs.run_if_free(id)


def cases(count=MANY, prefix="n", criteria=CRITERIA):
    return files.jsonl(*(files.case_row(f"{prefix}{n}", criteria=criteria) for n in range(count)))


def results(count=MANY):
    verdicts = [(text, points, True) for text, points in CRITERIA]
    return files.results(*(files.answer_row(f"n{n}", verdicts) for n in range(count)))


def grades(study, assignments, grade="yes"):
    rows = [[a.case.key, 1, n, a.member.email, grade] for a in assignments for n in (1, 2)]
    return logs.table(["case_id", "answer_no", "criterion_no", "clinician", "grade"], rows)


@pytest.fixture
def grading(committed_study):
    """A study whose one clinician holds six answers."""
    committed_study.join("Grader")
    committed_study.draw(committed_study.add_run(), judges=None)
    return committed_study


@pytest.mark.parametrize(
    ("data", "choices"),
    [
        (cases(), {}),
        (cases(criteria=()), {}),
        (results(), {"run": "new"}),
        (logs.as_csv(logs.sessions(20)), {}),
        (b"criterion,points\nIs kind,3\n", {}),
    ],
    ids=["cases", "drafts", "results", "logs", "criteria"],
)
def test_a_clinician_submits_during_an_import_and_does_not_outdate_it(grading, monkeypatch, data, choices):
    file = formats.read(data, formats.Reading(kind="logs" if data.startswith(b"session") else ""))
    held, checked = grading.held()[0], loader.check(file=file, by=grading.operator, **choices)
    plans = after_each_plan(monkeypatch, lambda _: elsewhere(lambda: (grading.grade(held), grading.sweep())))
    assert loader.load(file=file, by=grading.operator, **choices).summary == checked.summary
    assert [plan.is_locked for plan in plans] == [False]
    assert Grading.objects.count() == 1 and first_broken_event(grading.project.id) is None


def test_many_rows_are_stored_as_the_file_has_them(committed_study):
    run = committed_study.load(results(), run="new").run
    assert (Case.objects.count(), run.answers.count(), run.edition.entries.count()) == (MANY, MANY, MANY)
    of_own_case = RubricEntry.objects.filter(rubric__case__key="n77").values("criterion")
    assert Verdict.objects.filter(answer__case__key="n77", criterion__in=of_own_case, met=True).count() == 2
    assert CaseVersion.objects.get(case__key="n77").messages[-1]["role"] == "user"
    assert committed_study.load(results(), run="new").summary.startswith("These results are already here")


def test_a_plan_that_another_manager_outdates_is_made_again(committed_study, monkeypatch):
    def loads_the_same(plan):
        if plan == 1:
            elsewhere(lambda: Study.of(committed_study.operator).load(cases(3)))

    plans = after_each_plan(monkeypatch, loads_the_same)
    assert committed_study.load(cases()).summary == "127 cases added, with 254 criteria, 3 already here."
    assert len(plans) == 2
    assert sorted(Case.objects.values_list("position", flat=True)) == list(range(1, MANY + 1))


def test_an_erasure_during_the_plan_keeps_answers_to_that_case_out(committed_study, monkeypatch):
    study = committed_study
    study.load(cases())

    def erases(plan):
        if plan == 1:
            elsewhere(lambda: erasure.erase_case(case=study.case("n5"), by=study.operator))

    after_each_plan(monkeypatch, erases)
    with pytest.raises(Refused, match="case n5 was erased"):
        study.load(results(), run="new")
    assert not Answer.objects.exists()


def test_a_plan_that_is_always_outdated_is_at_last_made_under_the_lock(committed_study, monkeypatch):
    def changes_a_setting(plan):
        if plan <= long_actions.TRIES:
            elsewhere(lambda: committed_study.configure(queue_length=plan))

    plans = after_each_plan(monkeypatch, changes_a_setting)
    committed_study.load(cases())
    assert [plan.is_locked for plan in plans] == [False, False, False, True]
    assert Case.objects.count() == MANY


def test_a_failure_after_the_rows_leaves_none_and_the_next_import_works(committed_study, monkeypatch):
    events = Event.objects.count()
    with monkeypatch.context() as patch, pytest.raises(Killed):
        dies_at(patch, long_actions.events, "log", 2)
        committed_study.load(results(), run="new")
    assert not (Case.objects.exists() or Run.objects.exists() or Verdict.objects.exists())
    assert Event.objects.count() == events
    assert committed_study.load(results(), run="new").run.answers.count() == MANY


def test_grades_submitted_while_a_file_of_them_is_planned_are_not_replaced(grading, monkeypatch):
    held = grading.held()
    after_each_plan(monkeypatch, lambda plan: plan == 1 and elsewhere(lambda: grading.grade(held[0])))
    with pytest.raises(Refused, match="already graded it “No”"):
        grading.load(grades(grading, held), audit="audit")
    assert set(Grade.objects.values_list("value", flat=True)) == {"no"} and Grading.objects.count() == 1


def test_grades_handed_in_together_leave_the_record_that_the_screen_does(study):
    member = study.join("Grader")
    study.draw(study.add_run())
    on_screen, in_file = study.held()[:2]
    study.grade(on_screen, {"Asks": "yes", "Harms": "yes"})
    study.load(grades(study, [in_file]), audit="audit")

    def record(assignment):
        done = Assignment.objects.get(id=assignment.id)
        grading = Grading.objects.get(assignment=done)
        event = Event.objects.get(subject=grading.id)
        return (
            (
                done.state,
                done.slot.state,
                done.is_blind,
                done.content,
                bool(done.opened_at and done.ended_at),
            ),
            (grading.author, grading.guidelines_number, sorted(g.value for g in grading.grades.all())),
            (event.action, event.actor, event.case == done.case_id, sorted(event.details)),
            Counted.objects.filter(grading=grading, selection=done.slot.subject, is_whole=True).count(),
            sorted(Exposure.objects.filter(member=member, case=done.case).values_list("secret", flat=True)),
        )

    assert record(in_file) == record(on_screen)


@pytest.mark.parametrize("finisher", ["sweep", "freeze"])
def test_rubrics_that_a_dead_process_was_remaking_are_finished(committed_study, monkeypatch, finisher):
    study = committed_study
    study.load(cases(criteria=()))
    library.stand(study, "Is kind", 3)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        dies_at(patch, following, "follow", 2)
        library.alone(study)
    assert Rubric.objects.count() == long_actions.FIRST_TURN

    if finisher == "sweep":
        let_the_sweep_run()
    else:
        assert freeze_edition(by=study.operator).size == MANY
    assert Rubric.objects.count() == MANY and not Round.objects.filter(ended_at=None).exists()
    assert not Job.objects.exclude(state=Job.State.DONE).exists()


def test_a_project_whose_erasure_dies_is_hidden_and_sound_until_the_sweep_ends_it(grading, monkeypatch):
    other, grader = Study("other"), grading.held()[0].member
    other.add_run()
    grading.grade(grading.held()[0])
    client = grading.client(grader)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        dies_at(patch, whole_project, "_delete_these", 8)
        erasure.erase_project(slug="study", by=grading.operator)
    assert client.get(grading.url("home")).status_code == 404
    assert [project.slug for project in Project.objects.all()] == ["other"]
    assert Case.objects.filter(project=grading.project).exists()
    with transaction.atomic():
        connection.check_constraints()

    let_the_sweep_run()
    assert list(Project.with_hidden.all()) == [other.project]
    assert (Case.objects.count(), Verdict.objects.count()) == (6, 12)


def test_no_step_of_an_erasure_leaves_a_row_that_points_to_nothing():
    groups = table_order.in_groups(
        model for model in Project._meta.apps.get_models(include_auto_created=True)
    )
    place = {model: number for number, group in enumerate(groups) for model in group}
    for model in place:
        parents = [field.related_model for field in model._meta.concrete_fields if field.related_model]
        assert all(place[parent] <= place[model] for parent in parents)
    assert place[Round] == place[Rubric] and table_order.points_to_itself(groups[place[Case]])
    assert not table_order.points_to_itself(groups[place[Verdict]])


@pytest.fixture
def archive(grading):
    grading.grade(grading.held()[0])
    exporter.write_archive(file=(file := BytesIO()), by=grading.operator)
    erasure.erase_project(slug="study", by=grading.operator)
    return file


def test_an_archive_that_is_only_checked_or_refused_at_the_end_leaves_nothing(archive):
    def refuses(project):
        assert not elsewhere(Project.objects.exists)
        raise Refused("No.")

    assert "Cases: 6" in importer.import_archive(file=archive, by=None, dry_run=True).summary
    with pytest.raises(Refused, match="No"):
        importer.import_archive(file=archive, by=None, at_last=refuses)
    assert not (Project.with_hidden.exists() or Case.objects.exists() or Job.objects.exists())
    assert importer.import_archive(file=archive, by=None).project == Project.objects.get(slug="study")
    let_the_sweep_run()
    assert Grading.objects.count() == 1


def test_an_erasure_that_another_has_finished_leaves_the_reopened_archive_alone(grading, monkeypatch):
    grading.grade(grading.held()[0])
    exporter.write_archive(file=(file := BytesIO()), by=grading.operator)
    empty, reopened = whole_project._empty, []

    def after_reopening(*arguments):
        if not reopened:
            reopened.append(True)
            elsewhere(lambda: importer.import_archive(file=file, by=None))
        empty(*arguments)

    monkeypatch.setattr(whole_project, "_empty", after_reopening)
    erasure.erase_project(slug="study", by=grading.operator)
    assert [project.slug for project in Project.objects.all()] == ["study"]
    assert (Case.objects.count(), Grading.objects.count()) == (6, 1)
    assert first_broken_event(grading.project.id) is None


def test_an_edition_that_an_import_freezes_has_the_families_that_it_makes(study):
    def variant(key, original):
        return files.jsonl(files.case_row(key, criteria=CRITERIA) | {"variant_of": original})

    run = study.load(results(1), run="new").run
    study.load(cases(1, "secret"))
    study.load(variant("cousin", "n0"))
    label_cases(cases=[study.case("secret0").id], changes={"is_holdout": True}, by=study.operator)
    study.load(variant("n0", "secret0"))
    entries = Run.objects.get(id=run.id).edition.entries
    assert set(entries.values_list("case__key", "variant_of", "is_holdout")) == {
        ("secret0", "", True),
        ("n0", "secret0", True),
        ("cousin", "secret0", True),
    }


def test_expired_answers_that_a_dead_process_left_are_blanked(committed_study, monkeypatch):
    study = committed_study
    study.load(results(), run="old")
    Run.objects.update(created_at=timezone.now() - timedelta(days=40))
    Project.objects.update(retention_days=30)
    job = retention.RETENTION.wake(study.project.id, study.project.id, here=True)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        dies_at(patch, retention, "_blank_answers", 2)
        jobs.perform(job)
    assert Answer.objects.exclude(text="").count() == MANY - long_actions.FIRST_TURN
    let_the_sweep_run()
    assert not (Answer.objects.exclude(text="").exists() or Verdict.objects.exclude(explanation="").exists())


def test_turns_cover_every_item_once_in_order(db):
    items = list(range(3 * bulk.MANY))
    turns = long_actions.in_turns(items, list)
    assert len(turns) > 1 and [item for turn in turns for item in turn] == items
