"""Ending and changing rates of pay, and the statements that were given under them."""

import io
from datetime import date

import openpyxl
import pytest

from reviewer.projects.events import action
from reviewer.work.models import Rate, RateEnd
from reviewer.work.people import pay, statements
from tests.web.archiving import arrive, leave
from tests.web.work.test_care_and_pay import queue_of, rate, worked

MARCH = {"first": "2026-03-01", "last": "2026-03-31"}
NEW_RATE = {"amount": "25", "currency": "USD", "unit": "item", "starts": "2026-03-02"}


@pytest.fixture
def team(study):
    """The expert graded one answer on each of 1, 2 and 3 March."""
    expert, manager = study.join("Expert"), study.join("Manager", "manager")
    study.configure(features=["pay"])
    for day, held in enumerate(queue_of(study, ["non_acute"] * 3)[1], 1):
        study.grade(held)
        worked(held, 60, day)
    return expert, manager


def daily(study):
    return [line.amount for line in pay.lines(study.project)]


def download(study, member, **period):
    file = study.client(member).get(study.url("own_statement"), {**period, "xlsx": ""})
    return openpyxl.load_workbook(io.BytesIO(file.getvalue()))


def test_an_ended_rate_gives_way_to_a_wider_one_and_not_to_the_one_that_it_replaced(study, team):
    expert, manager = team
    rate(study, "1", "item")
    for amount, starts in (("5", date(2026, 1, 1)), ("10", date(2026, 2, 1))):
        rate(study, amount, "item", member=expert, starts=starts, may_reprice=True)
    latest = Rate.objects.get(amount="10")
    page = study.post(manager, "payroll", rate=latest.id, last_day="2026-03-02", reprice="").text
    assert "from 1 Feb 2026 to 2 Mar 2026" in page
    assert daily(study) == [10, 10, 1]
    study.post(manager, "payroll", rate=latest.id, remove="", reprice="")
    assert daily(study) == [5, 5, 5]
    assert "10 USD" not in study.page(manager, "payroll")
    assert "has been removed" in study.post(manager, "payroll", rate=latest.id, last_day="2026-03-02").text
    arrive(leave(study))
    assert daily(study) == [5, 5, 5]


@pytest.mark.parametrize(
    ("last_day", "says"), [("2019-12-31", "cannot end before then"), ("", "Give the last day")]
)
def test_a_rate_cannot_end_before_it_starts_or_on_no_day(study, team, last_day, says):
    rate(study, "10", "item")
    assert says in study.post(team[1], "payroll", rate=Rate.objects.get().id, last_day=last_day).text
    assert not RateEnd.objects.exists()


def test_no_change_of_rates_reprices_finished_work_until_the_manager_agrees(study, team):
    _, manager = team
    rate(study, "10", "item")
    first = Rate.objects.get().id
    for change, said in (
        (NEW_RATE, "2 Mar 2026 to 3 Mar 2026 would go from 20.00 USD to 50.00 USD"),
        ({"rate": first, "last_day": "2026-03-02"}, "would go from 10.00 USD to nothing"),
        ({"rate": first, "remove": ""}, "would go from 30.00 USD to nothing"),
    ):
        assert said in study.post(manager, "payroll", **change).text
        assert daily(study) == [10, 10, 10]
    study.post(manager, "payroll", **NEW_RATE | {"starts": "2026-03-04"})
    assert Rate.objects.count() == 2
    asked = study.post(manager, "payroll", **NEW_RATE)
    study.post(manager, "payroll", **dict(asked.context["sent"]), reprice="")
    assert daily(study) == [10, 25, 25]


def test_a_statement_that_was_given_says_what_it_came_to_and_what_has_changed(study, team):
    expert, manager = team
    rate(study, "10", "item")
    for _ in range(2):
        assert download(study, expert, **MARCH).sheetnames == ["Statement"]
    assert "has already been downloaded" in study.post(manager, "payroll", **NEW_RATE).text
    assert "The rates have changed" not in study.page(expert, "own_statement", **MARCH)
    study.post(manager, "payroll", **NEW_RATE, reprice="")

    said = "then came to 30.00 USD. The rates have changed since, and the same work now comes to 60.00 USD."
    assert study.page(expert, "own_statement", **MARCH).count(said) == 1
    assert said in download(study, expert, **MARCH)["Earlier statements"]["A2"].value
    assert "Changed since a statement" in study.page(manager, "payroll", **MARCH)
    assert said not in study.page(expert, "own_statement", first="2026-03-01", last="2026-03-01")


def test_a_statement_from_before_periods_were_logged_is_guarded_even_where_it_had_no_price(study, team):
    expert, manager = team
    action(statements.STATED.log)(expert, expert.id)
    assert "from nothing to 50.00 USD" in study.post(manager, "payroll", **NEW_RATE).text
    assert not Rate.objects.exists()


def test_a_period_that_is_reversed_or_unreadable_is_an_error_and_not_an_empty_statement(study, team):
    expert, manager = team
    for period, says in (
        ({"first": "2026-03-31", "last": "2026-03-01"}, "Swap the two dates"),
        ({"first": "soon"}, "Enter a valid date"),
    ):
        for page in (
            study.page(manager, "payroll", **period),
            study.page(expert, "own_statement", **period, xlsx=""),
        ):
            assert says in page and "No work" not in page
    assert not statements.downloaded(study.project)
