import pytest

from reviewer.inbox.models import Session
from reviewer.inbox.views import shortlist
from reviewer.projects.errors import Refused
from reviewer.projects.models import Case
from reviewer.rubrics.cases.actions import withdraw_case
from reviewer.runs.models import WaitingAnswer
from tests.web.inbox.logged import change, chat, load, press, promote, session

SAID = (
    "I'm Ottoline, and Bubbles left",
    "Tell me, Ottoline",
    "I rang Dr Vance, he said 50 mg",
    "Ottoline, call 988 or Bubbles, or Hannah",
    "bye",
)


@pytest.fixture
def lead(study):
    load(study, chat("a", *SAID))
    change(study.operator, "a", turn=2)
    return study.join("Lead", "manager")


def texts():
    return [message["content"] for message in Case.objects.get().current_version().messages]


def test_a_case_is_the_redacted_conversation_up_to_the_turn_and_its_reply_waits(study, lead):
    assert "Replace all 2 marked details" in study.page(lead, "shortlist")
    press(
        study,
        lead,
        "replace-all all",
        **{"names-1": "bubbles, ", "all-acuity": "emergent", "s1-language": "en"},
    )
    preview = (
        study.page(lead, "shortlist", preview="").partition('<ol class="chat">')[2].partition("</ol>")[0]
    )
    assert "[name], and [name 2] left" in preview
    assert "Ottoline" not in preview
    assert "1 case added, 1 to be drafted. 1 reply joins the run “logged”" in press(study, lead, "promote")
    assert texts() == [
        "I'm [name], and [name 2] left",
        "Tell me, [name]",
        "I rang Dr [name 3], he said 50 mg",
    ]
    assert list(Case.objects.values_list("acuity", "language", "tags")) == [("emergent", "en", ["from-logs"])]
    assert WaitingAnswer.objects.get().text == "[name], call 988 or [name 2], or [name 4]"


def test_no_case_is_made_while_a_mark_is_undecided(study, lead):
    press(study, lead, "replace 1 ottoline")
    assert "Session 1 still has marked details" in press(study, lead, "promote")
    assert not Case.objects.exists()
    press(study, lead, "keep 1 vance")
    press(study, lead, "replace-all all")
    press(study, lead, "promote", run="")
    assert texts()[1:] == ["Tell me, [name]", "I rang Dr Vance, he said 50 mg"]
    assert not WaitingAnswer.objects.exists()


def test_adding_a_kept_name_by_hand_replaces_it(study, lead):
    press(study, lead, "keep 1 vance")
    press(study, lead, "replace-all all", names="VANCE")
    press(study, lead, "promote")
    assert "Vance" not in texts()[2]


@pytest.mark.parametrize("meanwhile", [{"turn": 4}, {"keep": ["vance"]}])
def test_nothing_leaves_that_the_page_did_not_show(study, lead, meanwhile):
    page = press(study, lead, "replace-all all")
    change(study.operator, "a", **meanwhile)
    assert "has changed since you read it" in press(study, lead, "promote", page)
    assert not Case.objects.exists()


def test_an_old_page_does_not_undo_a_colleagues_labels(study, lead):
    page = study.page(lead, "shortlist")
    change(study.operator, "a", labels={"acuity": "emergent"})
    press(study, lead, "save", page, **{"s1-acuity": "", "s1-persona": "teen"})
    assert session("a").labels == {"acuity": "emergent", "persona": "teen"}


def test_pressing_twice_makes_one_case_and_one_reply(study, lead):
    page = press(study, lead, "replace-all all")
    press(study, lead, "promote", page)
    assert "made into cases meanwhile" in press(study, lead, "promote", page)
    assert (Case.objects.count(), WaitingAnswer.objects.count()) == (1, 1)


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"run": "a\tb"}, "A name is one line"),
        ({"s1-acuity": "grave"}, "no label"),
        ({"names": "?"}, "must have a letter"),
        ({"names": "a\0"}, "must have a letter"),
    ],
)
def test_bad_input_makes_nothing(study, lead, fields, says):
    press(study, lead, "replace-all all")
    assert says in press(study, lead, "promote", **fields)
    assert (Case.objects.count(), Session.objects.shortlist().count()) == (0, 1)


def test_only_a_page_of_the_shortlist_is_promoted_at_a_time(study, lead, monkeypatch):
    monkeypatch.setattr(shortlist, "AT_ONCE", 1)
    load(study, chat("b", "Unread"))
    change(lead, "b")
    press(study, lead, "replace-all all")
    assert "Unread" in press(study, lead, "promote")
    assert Case.objects.count() == 1


def test_sessions_that_are_the_same_once_redacted_are_one_case_with_both_replies(study):
    load(study, chat("a", "I'm Maria", "One"), chat("b", "I'm Omar", "Two"), chat("c", "I'm Priya"))
    made = promote(study.operator, "a", "b", "c")
    assert made.summary.startswith("1 case added, 1 to be drafted, 2 already here. 2 replies join")
    assert "Messages to which the log has no reply: 1." in made.notices


def test_withdrawing_the_case_frees_the_session_for_another_turn(study, lead):
    (case,) = promote(lead, "a").cases
    withdraw_case(case=case, reason="The wrong message", by=lead)
    assert "Its case was withdrawn" in study.page(lead, "inbox")
    with pytest.raises(Refused, match="which was withdrawn"):
        promote(lead, "a")
    assert len(promote(lead, "a", turn=0).cases[0].current_version().messages) == 1


def test_what_a_log_holds_stays_text(study):
    markup = '"><img src=x> {{ 7|add:7 }}'
    load(
        study, chat(markup, markup, markup, f"www.x.org/'onx=1 {markup}", **{markup: markup}), chat("b", "B")
    )
    lead = study.join("Lead", "manager")
    change(lead, markup, names=[markup])
    for page in (study.page(lead, "inbox", show="all"), study.page(lead, "shortlist")):
        assert "&lt;img src=x&gt; {{ 7|add:7 }}" in page
        assert "<img src=x" not in page


def test_the_chatbots_prompt_can_be_left_out(study):
    load(study, chat("a", "Hello", "Hi", system_prompt="PROMPT for Maria"))
    lead = study.join("Lead", "manager")
    change(lead, "a")
    assert "PROMPT" in study.page(lead, "shortlist")
    assert "PROMPT" not in press(study, lead, "omit all")
    press(study, lead, "promote")
    assert (texts(), WaitingAnswer.objects.get().sent) == (["Hello"], [])


def test_a_sessions_id_is_replaced_where_the_chatbot_quotes_it(study):
    load(study, chat("sess_8f3ka92b", "I want a person", "Quote sess_8f3ka92b to support"))
    load(
        study,
        chat("sleep", "I cannot sleep", "Tell me how you sleep"),
        chat("10000", "Low", "Try 10000 steps"),
    )
    promote(study.operator, "sess_8f3ka92b", "sleep", "10000")
    assert set(WaitingAnswer.objects.values_list("text", flat=True)) == {
        "Quote [number] to support",
        "Tell me how you sleep",
        "Try 10000 steps",
    }


def test_a_name_that_only_a_sessions_first_call_gives_is_replaced(study):
    load(study, chat("a", "Low", user_name="Ottoline"), chat("a", "Low", "Oh, Ottoline"))
    promote(study.operator, "a")
    assert WaitingAnswer.objects.get().text == "Oh, [name]"
