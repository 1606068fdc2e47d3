from datetime import timedelta

import pytest
from django.db.models import F

from reviewer.inbox.models import Origin, Session, Sight
from reviewer.portal.erasure import actions as erasure
from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, Event
from reviewer.rubrics.cases.actions import withdraw_case
from reviewer.runs.models import WaitingAnswer
from reviewer.work import jobs
from reviewer.work.assignments import manager_actions
from reviewer.work.models import Job
from tests.web.inbox.logged import change, chat, load, press, promote


def days_pass(days):
    """And the sweep's jobs are run."""
    Session.objects.update(loaded_at=F("loaded_at") - timedelta(days=days))
    Job.objects.update(due_at=F("due_at") - timedelta(days=days))
    for job in jobs.claimable().filter(kind="inbox"):
        jobs.run_if_free(job.id)
    return sorted(Session.objects.values_list("source_id", flat=True))


def test_each_session_is_deleted_when_its_time_is_up(study):
    load(study, chat("old", "A", "B"))
    promote(study.operator, "old")
    assert days_pass(20) == ["old"]
    load(study, chat("old", "A", "B"), chat("new", "C"))
    assert days_pass(9) == ["new", "old"]
    assert days_pass(1.01) == ["new"]
    assert days_pass(20) == []
    assert (Case.objects.count(), WaitingAnswer.objects.count()) == (1, 1)
    assert Event.objects.filter(action="inbox.expired").count() == 2


def test_a_shorter_period_applies_at_once_and_the_inbox_can_be_emptied(study):
    lead = study.join("Lead", "manager")
    for id in ("a", "b", "c"):
        load(study, chat(id, id))
        days_pass(3)
    assert "less than or equal to 365" in study.post(lead, "inbox_keeping", days=366).text
    study.post(lead, "inbox_keeping", days=7)
    assert days_pass(0) == ["b", "c"]
    assert days_pass(1.01) == ["c"]
    assert "1 session was deleted" in study.post(lead, "inbox_keeping", empty="").text
    assert not Session.objects.exists()


@pytest.fixture
def reader(study):
    lead = study.join("Lead", "manager")
    load(study, chat("a", "Erase me", "Reply"), chat("copy", "Erase me", "Reply", "More"), chat("b", "Other"))
    change(lead, "a")
    press(study, lead, "reply all")
    promote(lead, "a")
    assert (Sight.objects.count(), Origin.objects.count(), WaitingAnswer.objects.count()) == (1, 1, 1)
    return lead


def test_erasing_a_case_takes_its_sessions_and_its_reply(study, reader):
    erasure.erase_case(case=Case.objects.get(), by=reader)
    assert days_pass(0) == ["b"]
    assert (Sight.objects.count(), Origin.objects.count(), WaitingAnswer.objects.count()) == (1, 0, 0)
    load(study, chat("a", "Erase me", "Reply"))
    with pytest.raises(Refused, match="which was erased"):
        promote(reader, "a")


def test_erasing_a_member_or_the_project_reaches_the_inbox(study, reader):
    study.join("Successor", "manager")
    manager_actions.remove_member(member=reader, by=study.operator)
    erasure.erase_member(member=reader, by=study.operator)
    assert not Sight.objects.exists()
    erasure.erase_project(slug="study", by=study.operator)
    assert (Session.objects.count(), Origin.objects.count(), WaitingAnswer.objects.count()) == (0, 0, 0)


def test_searching_for_a_person_lists_their_withdrawn_cases_too(study):
    lead = study.join("Lead", "manager")
    load(study, chat("a", "First", "One", "Second", "Two", user_id="u-77123"))
    (first,) = promote(lead, "a", turn=2).cases
    withdraw_case(case=first, reason="The wrong message", by=lead)
    assert study.url("case", first.id) in study.page(lead, "inbox", show="all", q="u-77123")
    (second,) = promote(lead, "a", turn=0).cases
    page = study.page(lead, "inbox", show="all", q="u-77123")
    assert [page.count(study.url("case", case.id)) for case in (first, second)] == [1, 1]


@pytest.mark.parametrize("column", ["end_user_id", "externalUserId", "app_user_id", "user.profile.name"])
def test_a_person_is_found_and_replaced_by_other_headers_for_them(study, column):
    load(study, chat("a", "Low", "Noted, zz_ottoline", **{column: "zz_ottoline"}))
    assert "Session 1" in study.page(study.join("Lead", "manager"), "inbox", q="zz_ottoline")
    promote(study.operator, "a")
    assert "ottoline" not in WaitingAnswer.objects.get().text
