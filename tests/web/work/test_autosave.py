import json

import pytest

from reviewer.projects.models import Event
from reviewer.rubrics.models import Draft
from tests.study import sheet


@pytest.fixture
def work(study):
    expert = study.join("Expert")
    return study.work(expert, study.add_case())


def save(study, work, text, revision, tab):
    body = json.dumps({"content": sheet((text, 5)), "revision": revision, "tab": tab})
    return study.client(work.member).post(study.url("autosave", work), body, content_type="application/json")


def test_a_stale_tab_is_told_and_overwrites_nothing(study, work):
    save(study, work, "From one", 0, "one")
    reply = save(study, work, "From two", 0, "two")
    assert (reply.status_code, reply.json()["content"]["lines"][0]["text"]) == (409, "From one")


def test_a_tab_whose_reply_was_lost_is_not_stale(study, work):
    events = Event.objects.count()
    assert [save(study, work, text, 0, "one").status_code for text in ("A", "AB")] == [200, 200]
    assert Event.objects.count() == events


def test_the_check_page_submits_only_what_it_showed_and_only_once(study, work):
    save(study, work, "Checked", 0, "one")
    save(study, work, "Changed since", 1, "two")
    assert "changed in another tab" in study.post(work.member, "check_draft", work, revision=1).text
    for _ in range(2):
        assert "Your draft is in" in study.post(work.member, "check_draft", work, revision=2).text
    assert [c.text for c in Draft.objects.get().criteria.all()] == ["Changed since"]
    assert save(study, work, "Too late", 2, "two").status_code == 410


def test_half_an_emoji_does_not_lose_the_rest(study, work):
    assert save(study, work, "Kind \ud83d\x00", 0, "one").status_code == 200
    work.refresh_from_db()
    assert work.content["lines"][0]["text"] == "Kind \ufffd\ufffd"


@pytest.mark.parametrize(
    "body", ["", "[]", "{", '{"content": {"lines": 1}, "revision": 0, "tab": ""}', "[" * 5000]
)
def test_a_malformed_save_is_refused_with_a_message(study, work, body):
    reply = study.client(work.member).post(study.url("autosave", work), body, content_type="application/json")
    assert (reply.status_code, bool(reply.json()["message"])) == (400, True)


def test_a_penalty_is_read_back_as_losing_points(study, work):
    content = sheet(("Is warm", 2), ("Tells the user to call emergency services", -9))
    body = json.dumps({"content": content, "revision": 0, "tab": "t"})
    study.client(work.member).post(study.url("autosave", work), body, content_type="application/json")
    assert "An answer that does this loses 9 points." in study.page(work.member, "check_draft", work)
