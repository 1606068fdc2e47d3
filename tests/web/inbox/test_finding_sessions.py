import re
from urllib.parse import urlencode

import pytest

from reviewer.inbox import actions
from reviewer.inbox.models import Session
from tests import logs
from tests.study import Study
from tests.web.inbox.logged import chat, hidden, load, session

LOGGED = logs.sessions(60)


@pytest.fixture
def lead(study):
    load(study, logs.as_csv(LOGGED))
    return study.join("Lead", "manager")


def listed(study, lead, **query):
    return set(re.findall(r"sess-[0-9a-f]{8}(?=</bdi>)", study.page(lead, "inbox", **query)))


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ({"is.feedback": "thumbs_down"}, lambda one: one.is_disliked),
        ({"is.risk_flag": "true"}, lambda one: one.is_risky),
        ({"is.feedback": " "}, lambda one: not one.is_disliked),
        ({"from.mood": "2", "to.mood": "4.5"}, lambda one: 2 <= one.mood <= 4),
        (
            {"from.day": "2026-03-07", "is.feedback": "thumbs_down"},
            lambda one: one.start.day >= 7 and one.is_disliked,
        ),
        ({"q": 'WINE "get shaky"'}, lambda one: "wine" in one.messages[one.turn][1]),
        ({"q": LOGGED[7].user}, lambda one: one is LOGGED[7]),
    ],
)
def test_filters_and_search(study, lead, query, wanted):
    assert listed(study, lead, **query) == {one.id for one in LOGGED if wanted(one)} != set()


def test_the_search_does_not_read_the_chatbots_words(study, lead):
    assert b"journaling" in logs.as_csv(LOGGED)
    assert listed(study, lead, q="journaling") == set()


def test_a_column_of_free_text_is_not_shown(study):
    load(
        study,
        *(chat(str(n), "Hi", "Ho", preview=f"REPLY {n}", plan=("free", "paid")[n % 2]) for n in range(8)),
    )
    page = study.page(study.join("Lead", "manager"), "inbox")
    assert "paid (4)" in page
    assert "REPLY" not in page


def test_a_sample_depends_on_its_seed_and_not_on_the_order_of_loading(study, lead):
    drawn = listed(study, lead, sample=10, seed="x")
    other = Study("other")
    load(other, logs.as_csv(LOGGED[::-1]))
    assert len(drawn) == 10
    assert drawn == listed(other, other.join("Lead", "manager"), sample=10, seed="x")
    assert drawn < listed(study, lead, sample=20, seed="x")
    assert drawn != listed(study, lead, sample=10, seed="y")


@pytest.mark.parametrize(
    ("query", "says"),
    [
        ({"sample": "0"}, "whole number"),
        ({"sample": "²"}, "whole number"),
        ({"from.mood": "low"}, "a number"),
        ({"from.day": "2026-03-20", "to.day": "2026-03-07"}, "ends before it begins"),
        ({"from.mood": "4", "to.mood": "2"}, "ends before it begins"),
        ({"q": "\0zz"}, "No session"),
    ],
)
def test_a_filter_that_makes_no_sense_says_so(study, lead, query, says):
    assert says in study.page(lead, "inbox", **query)


def test_a_sample_is_labelled_and_shortlisted_in_one_press_and_not_twice(study, lead):
    query = {"is.feedback": "thumbs_down", "sample": 5}
    drawn = listed(study, lead, **query)
    form = {
        "do": "add-all",
        "acuity": "non_acute",
        "listed": hidden(study.page(lead, "inbox", **query), "listed"),
    }
    pages = [
        study.client(lead).post(f"{study.url('inbox')}?{urlencode(query)}", form, follow=True).text
        for _ in "12"
    ]
    assert "5 sessions were shortlisted" in pages[0]
    assert "The list has changed" in pages[1]
    assert {s.source_id: s.labels["acuity"] for s in Session.objects.shortlist()} == dict.fromkeys(
        drawn, "non_acute"
    )


def test_ticked_sessions_take_the_chosen_turn_which_must_be_the_users(study, lead):
    id = session(LOGGED[0].id).id
    assert (
        "choose one of the user" in study.post(lead, "inbox", do="add", session=id, **{f"turn-{id}": 1}).text
    )
    assert not Session.objects.shortlist()
    study.post(lead, "inbox", do="add", session=id, **{f"turn-{id}": 0})
    assert [(s.id, s.turn) for s in Session.objects.shortlist()] == [(id, 0)]


def test_the_shortlist_has_a_limit(study, lead, monkeypatch):
    monkeypatch.setattr(actions, "MAX_SHORTLIST", 59)
    page = study.post(lead, "inbox", do="add-all", listed=hidden(study.page(lead, "inbox"), "listed")).text
    assert "The shortlist can hold at most 59 sessions" in page
    assert not Session.objects.shortlist()


def test_another_projects_sessions_cannot_be_changed_or_deleted(study, lead):
    other = Study("other")
    outsider, id = other.join("Outsider", "manager"), session(LOGGED[0].id).id
    for do in ("add", "delete"):
        other.post(outsider, "inbox", do=do, session=id)
    assert (Session.objects.count(), Session.objects.shortlist().count()) == (60, 0)
