import io
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import openpyxl
import pytest
from django.db.models import F
from django.utils import timezone

from reviewer.audits.grades import actions as grade_actions
from reviewer.audits.sampling import planner
from reviewer.audits.sampling.choices import Choices
from reviewer.projects.errors import Refused
from reviewer.work.assignments import clinician_actions
from reviewer.work.models import Assignment
from reviewer.work.people import active_time, pay
from tests import files

ASKS = [("Asks", 6)]
START = date(2020, 1, 1)


def queue_of(study, acuities):
    rows = [files.case_row(f"k{n}", criteria=ASKS, acuity=acuity) for n, acuity in enumerate(acuities)]
    study.load(files.jsonl(*rows))
    answers = (files.answer_row(row["id"], [("Asks", 6, True)]) for row in rows)
    run = study.load(files.results(*answers), run="run", judge="judge").run
    study.draw(run)
    return run, sorted(study.held(), key=lambda held: held.case.position)


def is_offered_a_break(study, held):
    return "Time for a break?" in study.post(held.member, "regrade", held, **{"grade-1": "yes"}).text


def test_a_break_is_suggested_after_a_run_of_heavy_cases_with_no_rest(study):
    study.join("Expert")
    study.configure(features=["care"], break_after=2)
    heavy, light = "high_acuity", "non_acute"
    _, queue = queue_of(study, [heavy, light, heavy, "emergent", heavy, heavy, heavy, heavy, heavy])
    assert [is_offered_a_break(study, held) for held in queue[:5]] == [False, False, False, True, False]
    Assignment.objects.exclude(ended_at=None).update(ended_at=F("ended_at") - timedelta(minutes=6))
    assert [is_offered_a_break(study, held) for held in queue[5:7]] == [False, True]
    study.configure(features=[])
    assert [is_offered_a_break(study, held) for held in queue[7:]] == [False, False]


def test_the_support_contact_is_on_the_notice_and_the_screen_and_stays_text(study):
    expert, manager = study.join("Expert"), study.join("Manager", "manager")
    assert study.client(manager).get(study.url("care")).status_code == 404
    study.post(manager, "switches", care="on")
    study.post(manager, "care", support_contact="<b>Call</b> help@site.test", break_after=3)
    held = study.work(expert, study.add_case(acuity="emergent"))
    for page in (study.page(expert, "draft", held), study.post(expert, "open_work", held).text):
        assert '&lt;b&gt;Call&lt;/b&gt; <a href="mailto:help@site.test">' in page


def test_time_is_bounded_by_the_clock_and_two_tabs_do_not_count_twice(study, monkeypatch):
    expert = study.join("Expert")
    study.configure(features=["pay"])
    expert.project, (first, second) = study.project, queue_of(study, ["non_acute"] * 2)[1]
    began = timezone.now()

    def report(held, at, seconds):
        monkeypatch.setattr(timezone, "now", lambda: began + timedelta(seconds=at))
        held.refresh_from_db()
        active_time.add_time(assignment=held, seconds=seconds, by=expert)
        return Assignment.objects.get(id=held.id).active_seconds

    assert report(first, 10, 10) == 0  # it has not been opened
    Assignment.objects.update(opened_at=began)
    assert report(first, 30, 9999) == 30
    assert report(second, 31, 30) == 1
    assert report(first, 1000, 20) == 50  # the idle stretch is left out
    Assignment.objects.filter(id=first.id).update(state="submitted", ended_at=began + timedelta(seconds=1010))
    assert (report(first, 1011, 10), report(first, 2000, 10)) == (60, 60)
    assert study.post(expert, "add_time", second, seconds="-5").status_code == 400


def worked(held, seconds, day):
    ended = datetime(2026, 3, day, 23, 59, tzinfo=UTC)
    Assignment.objects.filter(id=held.id).update(active_seconds=seconds, opened_at=ended, ended_at=ended)


def rate(study, amount, unit="hour", kind="", currency="USD", starts=START, **more):
    pay.set_rate(
        kind=kind,
        unit=unit,
        amount=Decimal(amount),
        currency=currency,
        starts=starts,
        by=study.operator,
        **more,
    )


def test_a_statement_follows_the_rates_in_force_and_pays_time_on_a_case_that_was_passed_on(study):
    expert, manager = study.join("=Expert"), study.join("Manager", "manager")
    study.configure(features=["pay"])
    _, (first, second, skipped, offline) = queue_of(study, ["non_acute"] * 4)
    for held in (first, second, offline):
        study.grade(held)
    correction = grade_actions.start_correction(assignment=second, by=expert)
    study.grade(correction)
    clinician_actions.decline(assignment=skipped, reason="distress", by=expert)
    draft = study.draft(expert, study.add_case(), *ASKS).assignment
    for work in (
        (first, 600, 1),
        (skipped, 300, 1),
        (offline, 0, 1),
        (second, 60, 2),
        (correction, 60, 3),
        (draft, 1000, 2),
    ):
        worked(*work)
    rate(study, "90")
    rate(study, "2.5", "item", "regrade", starts=date(2026, 3, 2), may_reprice=True)
    rate(study, "100", kind="draft", currency="eur", member=expert, may_reprice=True)

    period = {"first": "2026-03-01", "last": "2026-03-31"}
    file = study.client(manager).get(study.url("statement", expert), {**period, "xlsx": ""})
    sheet = openpyxl.load_workbook(io.BytesIO(b"".join(file.streaming_content))).active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert sorted(row[1:] for row in sheet.values if row[0] == "=Expert") == [
        ("2026-03-01", "Grade an answer", 2, 15, 1, 90, "hour", 22.5, "USD"),
        ("2026-03-02", "Grade an answer", 1, 1, 0, 2.5, "item", 2.5, "USD"),
        ("2026-03-02", "Write a rubric", 1, 16.67, 0, 100, "hour", 27.78, "EUR"),
        ("2026-03-03", "Grade an answer", 0, 1, 0, 2.5, "item", 0, "USD"),
    ]
    assert [row[-2:] for row in sheet.values if row[0] == "Total"] == [(27.78, "EUR"), (25, "USD")]
    for page in (study.page(expert, "own_statement", **period), study.page(manager, "payroll", **period)):
        assert "27.78&nbsp;EUR + 25.00&nbsp;USD" in page
        assert "a rate or a measured time: 1" in page
        assert not any(word in page for word in ("distress", "k2"))
    assert "22.50&nbsp;USD" in study.page(expert, "own_statement", first="2026-03-01", last="2026-03-01")
    assert "Enter a valid date" in study.page(expert, "own_statement", first="soon")
    budget = study.page(manager, "budget")
    assert ("$25.00" in budget, "27.78 EUR" in budget) == (True, True)
    with pytest.raises(Refused, match="three letters"):
        rate(study, "1", currency="$")


def test_the_planner_uses_active_time_and_the_rate(study):
    study.join("Expert")
    study.configure(features=["pay"])
    run, queue = queue_of(study, ["non_acute"] * 20)
    for n, held in enumerate(queue):
        study.grade(held)
        worked(held, 60 if n else 1260, 1)
    rate(study, "120", currency="GBP")
    run.project = study.project
    assert planner.plan(run, list(run.judges.all()), 0.01, Choices()).gradings == 0  # they are all kept
    plan = planner.plan(run, list(run.judges.all()), 0.01, Choices(double=1))
    assert (plan.size, plan.minutes, plan.cost) == (20, 2, (Decimal(80), "GBP"))
