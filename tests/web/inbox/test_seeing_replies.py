import pytest

from reviewer.inbox import retention, visibility
from reviewer.portal.erasure.actions import erase_case
from reviewer.projects.errors import Refused
from reviewer.rubrics.cases.actions import restore_case, withdraw_case
from reviewer.work import blinding
from reviewer.work.assignments import clinician_actions
from reviewer.work.models import Exposure, Secret
from tests.web.inbox.logged import change, chat, load, press, promote, session

RECORD = chat("a", "First", "EARLIER", "Second", "REPLY", "Third", "LATER")


@pytest.fixture
def lead(study):
    """With a colleague, so that each is needed for one of a case's two drafts."""
    load(study, RECORD)
    change(study.operator, "a", turn=2)
    study.join("Second"), study.join("Third", "adjudicator")
    return study.join("Lead", "manager", "expert")


def look(study, member, target="1"):
    return study.client(member).post(f"{study.url('shortlist')}?reply={target}", follow=True).text


def drafts(study, member, case):
    study.route()
    return bool(study.held(member, case=case))


def test_a_clinician_who_chooses_and_redacts_without_the_reply_still_drafts(study, lead):
    assert not {"EARLIER", "REPLY", "LATER"} & set(
        study.page(lead, "inbox", show="all").replace("<", " ").replace(">", " ").split()
    )
    for page in (study.page(lead, "shortlist"), study.page(lead, "shortlist", preview="")):
        assert [word in page for word in ("EARLIER", "REPLY", "LATER")] == [True, False, False]
    assert drafts(study, lead, promote(lead, "a").cases[0])


def test_a_clinician_is_warned_and_may_turn_back(study, lead):
    warning = press(study, lead, "reply 1")
    assert "you can no longer write or merge" in warning
    assert "REPLY" not in warning + study.page(lead, "shortlist")
    assert drafts(study, lead, promote(lead, "a").cases[0])


def test_whoever_saw_the_reply_is_not_given_the_case(study, lead):
    page = look(study, lead)
    assert ("REPLY" in page, "LATER" in page) == (True, False)
    made = promote(study.operator, "a")
    assert "Lead has seen the reply in 1 of these cases, and cannot draft or merge those." in made.notices
    assert list(Exposure.objects.values_list("member", "secret", "case")) == [
        (lead.id, "answers", made.cases[0].id)
    ]
    assert not drafts(study, lead, made.cases[0])
    with pytest.raises(Refused, match="has seen the answers"):
        study.work(lead, made.cases[0])


def test_a_manager_who_does_no_blind_work_needs_no_warning_and_is_still_recorded(study, lead):
    manager = study.join("Manager", "manager")
    assert "REPLY" in press(study, manager, "reply all")
    assert "REPLY" not in study.page(lead, "shortlist")
    promote(manager, "a")
    assert Exposure.objects.get().member == manager


def test_moving_to_an_earlier_turn_counts_the_reply_that_was_read_as_context(study, lead):
    assert "You have seen the reply" in study.page(lead, "shortlist")
    assert not drafts(study, lead, promote(lead, "a", turn=0).cases[0])


def test_emptying_the_inbox_and_loading_again_does_not_make_anyone_blind(study, lead):
    look(study, lead)
    retention.delete_sessions(sessions=None, by=lead)
    load(study, RECORD)
    assert not drafts(study, lead, promote(lead, "a", turn=2).cases[0])


def test_a_session_that_begins_like_a_case_is_kept_from_its_drafter_and_bars_others(study, lead):
    (case,) = promote(lead, "a", turn=0).cases
    assert drafts(study, lead, case)
    load(study, chat("twin", "First", "TWINS", "More"))
    change(lead, "twin", turn=2)
    page = look(study, lead, "all")
    assert ("1 session is left out" in page, "TWINS" in page) == (True, False)
    change(lead, "twin", turn=0)
    assert "TWINS" not in look(study, lead, "all")

    change(lead, "twin", turn=2)
    other = study.join("Other", "manager", "expert")
    assert "Show me anyway" in study.page(other, "shortlist")
    assert "TWINS" in study.post(other, "shortlist").text
    assert Exposure.objects.filter(member=other, case=case, secret="answers").exists()


def test_whoever_drafted_a_later_message_has_read_the_reply_to_an_earlier_one(study, lead):
    (later,) = promote(study.operator, "a").cases
    study.route()
    study.draft(lead, later, ("Asks", 5))
    withdraw_case(case=later, reason="The wrong message", by=study.operator)
    (earlier,) = promote(study.operator, "a", turn=0).cases
    assert not drafts(study, lead, earlier)
    assert Exposure.objects.get(case=earlier).member == lead


def test_a_column_that_previews_a_reply_is_not_shown(study, lead):
    load(
        study,
        chat("b", "Low", "Just cheer up.", last_message="Just cheer up.", outcome="Left early"),
        chat(
            "c", "Sad", "Have you tried a walk? It often helps", last_message="Have you tried a walk? It..."
        ),
    )
    page = study.page(lead, "inbox")
    assert [words in page for words in ("cheer up", "tried a walk", "Left early")] == [False, False, True]


def test_a_case_is_not_restored_beside_one_from_the_same_session_or_after_that_was_read(study, lead):
    def withdraw(case):
        withdraw_case(case=case, reason="The wrong message", by=study.operator)

    (first,) = promote(study.operator, "a", turn=0).cases
    withdraw(first)
    (second,) = promote(study.operator, "a", turn=2).cases
    with pytest.raises(Refused, match="made from the same conversation"):
        restore_case(case=first, by=study.operator)
    withdraw(second)
    restore_case(case=first, by=study.operator)
    with pytest.raises(Refused, match="made from the same conversation"):
        restore_case(case=second, by=study.operator)


def test_erasing_a_case_and_redacting_it_better_makes_nobody_blind_again(study):
    viewer, drafter = study.join("Viewer"), study.join("Drafter")
    logged = [chat(id, f"Bubbles left ({id})", "Oh", "Why?", "Hm") for id in "xy"]
    load(study, *logged)
    seen, drafted = promote(study.operator, "x", "y", turn=2).cases
    blinding.show(exposures=blinding.of_cases(Secret.ANSWERS, [seen.id]), to=viewer)
    clinician_actions.open_work(assignment=study.work(drafter, drafted), by=drafter)
    for case in (seen, drafted):
        erase_case(case=case, by=study.operator)
    load(study, *logged)
    (same,) = promote(study.operator, "x", turn=2, names=["Bubbles"]).cases
    (earlier,) = promote(study.operator, "y", turn=0, names=["Bubbles"]).cases
    barred = Exposure.objects.filter(case__in=[same, earlier]).values_list("member", "case")
    assert set(barred) == {(viewer.id, same.id), (drafter.id, earlier.id)}


def test_a_reply_that_was_seen_stays_seen_in_an_export_that_has_the_prompt(study, lead):
    visibility.show(fingerprints=visibility.replies_in(session("a"), with_reply=True), to=lead)
    messages = session("a").messages
    retention.delete_sessions(sessions=None, by=lead)
    load(study, {"session_id": "a", "messages": [{"role": "system", "content": "Be kind."}, *messages]})
    (case,) = promote(study.operator, "a").cases
    assert not drafts(study, lead, case)
