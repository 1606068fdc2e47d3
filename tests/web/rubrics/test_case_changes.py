from datetime import date, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reviewer.projects.models import Case
from reviewer.rubrics.cases import search
from reviewer.rubrics.models import Round
from reviewer.rubrics.reports.forecast import pace
from reviewer.work.models import Assignment, Waiver
from reviewer.work.routing.workload import loads
from tests import files

ASKS = ("Asks", 5)


@pytest.fixture
def manager(study):
    rows = [
        files.case_row("a", "Straße 100%", language="de"),
        files.case_row("b", criteria=[("SECRET", 5)]),
        files.case_row("c", language=None),
    ]
    study.load(files.jsonl(*rows))
    return study.join("Manager", "manager")


def change(study, manager, query, **fields):
    return study.client(manager).post(f"{study.url('bulk')}?{query}", fields, follow=True).text


@pytest.mark.parametrize(
    ("asked", "keys"),
    [
        ({"q": "STRASSE"}, "a"),
        ({"q": "%"}, "a"),
        ({"q": "SECRET"}, ""),
        ({"stage": "final"}, "b"),
        ({"language": "unknown"}, "c"),
        ({"q": "\0"}, "abc"),
    ],
)
def test_search_and_filters(manager, asked, keys):
    assert [case.key for case in search.matching(Case.objects.all(), asked)] == list(keys)


def test_bulk_labelling_changes_only_what_was_asked_of_the_matching_cases(study, manager):
    assert "Cases labelled: 2." in change(
        study,
        manager,
        "stage=drafting&all=1",
        action="label",
        count=2,
        theme="sleep",
        add_tag="é",
        due="2020-01-01",
    )
    assert list(Case.objects.order_by("key").values_list("theme", "language", "tags", "due")) == [
        ("sleep", "de", ["é"], date(2020, 1, 1)),
        ("", "en", [], None),
        ("sleep", "", ["é"], date(2020, 1, 1)),
    ]
    assert search.matching(Case.objects.all(), {"tag": "é", "only": "overdue"}).count() == 2
    assert "2 cases are past their due dates" in study.page(manager, "progress")
    change(
        study,
        manager,
        f"case={study.case('a').id}",
        action="label",
        count=1,
        remove_tag="é",
        is_holdout="yes",
    )
    assert list(Case.objects.filter(is_holdout=True).values_list("key", "tags")) == [("a", [])]


def test_a_bulk_change_stops_if_the_filter_has_moved(study, manager):
    assert "another number of cases" in change(
        study, manager, "all=1", action="label", count=2, theme="sleep"
    )
    assert not Case.objects.filter(theme="sleep").exists()


def test_many_cases_go_for_review_or_get_a_waiver_at_once(study, manager):
    assert "Sent to the experts: 1. Not at that stage, and left alone: 2." in change(
        study, manager, "all=1", action="review", count=3
    )
    change(
        study,
        manager,
        "all=1",
        action="waive",
        count=3,
        member=study.join("Expert").id,
        requirement="language",
        reason="Has an interpreter",
    )
    assert Waiver.objects.count() == 3
    assert "Has an interpreter" in study.page(manager, "progress")


def finish(study, trio, count):
    for case in Case.objects.filter(stage="drafting").order_by("position")[:count]:
        study.agree(trio, case, ASKS)


def test_the_forecast_follows_the_recent_pace_and_waits_for_enough_of_it(study):
    trio, manager = study.trio(), study.join("Manager", "manager")
    study.load(files.jsonl(*(files.case_row(f"k{n}", language="en" if n < 17 else "ar") for n in range(20))))
    finish(study, trio, 4)
    assert "A forecast needs at least 5" in study.page(manager, "progress")
    finish(study, trio, 2)
    Round.objects.filter(case__key="k0").update(ended_at=timezone.now() - timedelta(days=20))
    # Five in one day, with 14 open, of which 3 are in a language that nobody reads: 11 / 5, rounded up.
    assert pace(study.project, stuck=3).finish == timezone.now().date() + timedelta(days=3)
    assert "It leaves out the 3 that nobody can take" in study.page(manager, "progress")


def test_someone_is_overloaded_when_their_work_would_outlast_its_lease(study):
    slow, quick = study.join("Slow"), study.join("Quick")
    study.draw(study.add_run(12))
    for member, done in ((slow, 1), (quick, 4)):
        for assignment in study.held(member)[:done]:
            study.grade(assignment)
    Assignment.objects.update(assigned_at=timezone.now() - timedelta(days=4))
    assert [(load.member, round(load.days), load.is_overloaded) for load in loads(study.project)] == [
        (slow, 20, True),
        (quick, 2, False),
    ]


@pytest.mark.parametrize("page", ["home", "progress", "cases", "people", "consensus", "events"])
def test_a_managers_page_takes_the_same_queries_for_any_size(study, page):
    trio, client = study.trio(), study.client(study.join("Manager", "manager"))

    def queries(keys):
        study.load(files.jsonl(*map(files.case_row, keys)))
        finish(study, trio, len(keys) // 2)
        study.join(f"More{len(keys)}")
        with CaptureQueriesContext(connection) as captured:
            assert client.get(study.url(page)).status_code == 200
        return len(captured)

    assert queries("ab") == queries("cdefgh")
