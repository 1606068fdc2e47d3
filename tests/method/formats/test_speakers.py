"""No words are given to the wrong speaker in silence."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.formats import FormatError, Reading, WordsUnknown, read
from benchmark.formats.tabular.cases import COLUMNS
from benchmark.formats.tabular.tables import write_csv

SAID = ("My chest is tight.", "What sets it off?", "Crowds.")
THREE_TURNS = list(zip(("user", "assistant", "user"), SAID, strict=True))


def cases_of(*cells, **reading):
    table = write_csv(["case_id", "conversation"], [[f"c{n}", cell] for n, cell in enumerate(cells)])
    return read(table, Reading(**reading))


def turns(file):
    return [(message["role"], message["content"]) for message in file.cases[0].messages]


def asked(*cells, **reading):
    with pytest.raises(WordsUnknown) as question:
        cases_of(*cells, **reading)
    return sorted(question.value.words)


@pytest.mark.parametrize(
    "layout",
    [
        "Client: {}\nTherapist: {}\nClient: {}",
        "PATIENT: {}\n\nDOCTOR: {}\n\nPATIENT: {}",
        "**Seeker:** {}\n**Supporter:** {}\n**Seeker:** {}",
        "[10:02] Caller: {}\n[10:03] Counsellor: {}\n[10:05] Caller: {}",
        "Client (00:00:04): {}\nCoach (00:00:09): {}\nClient (00:00:15): {}",
        "Help-seeker: {}\nAI assistant: {}\nHelp-seeker: {}",
        "User: {} Assistant: {} User: {}",
        "Client: {} Therapist: {} Client: {}",
    ],
)
def test_the_usual_labels_of_a_consultation_give_its_turns(layout):
    assert turns(cases_of(layout.format(*SAID))) == THREE_TURNS


@pytest.mark.parametrize(
    ("role", "text", "speakers"),
    [("from", "value", ("human", "gpt")), ("speaker", "text", ("client", "therapist"))],
)
def test_a_list_may_use_other_words_too(role, text, speakers):
    listed = [{role: speakers[n % 2], text: words} for n, words in enumerate(SAID)]
    assert turns(cases_of(json.dumps(listed))) == THREE_TURNS


def test_a_helper_who_is_read_as_the_chatbot_is_named():
    rows = [
        [7, speaker, words] for speaker, words in zip(("client", "Psychiatrist", "client"), SAID, strict=True)
    ]
    file = read(write_csv(["session", "speaker", "utterance"], rows))
    assert (file.cases[0].id, turns(file)) == ("7", THREE_TURNS)
    assert file.notices == ["These speakers were read as the chatbot: “Psychiatrist”."]


def test_a_conversation_that_ends_with_the_helper_has_an_answer():
    ends_with_doctor = "Patient: I feel faint.\nDoctor: Sit down."
    with pytest.raises(FormatError, match="ends with the assistant"):
        cases_of(ends_with_doctor)
    assert cases_of(ends_with_doctor, last_turn_is_answer=True).answers[0].text == "Sit down."


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["C: One\nT: Two\nC: Three"], ["C", "T"]),
        (["User: One\nWren: Two\nUser: Three"], ["Wren"]),
        (["Wren: One\nUser: Two\nWren: Three\nUser: Four"], ["Wren"]),
        (["User: One\nAI: Two\nSupervisor: Three\nUser: Four\nSupervisor: Five"], ["Supervisor"]),
        (["Client: One\nWren: Two", "Client: Three\nWren: Four"], ["Wren"]),
        # A doctor may be the one who asks the chatbot.
        (["Doctor: One\nAssistant: Two\nDoctor: Three"], ["Doctor"]),
        (["User: Shorten this.\nDoctor: One\nPatient: Two"], ["Doctor", "Patient"]),
        (["患者：一\n医生：二\n患者：三"], ["医生", "患者"]),
        (['[{"role": "wren", "content": "One"}, {"role": "user", "content": "Two"}]'], ["wren"]),
    ],
)
def test_a_speaker_who_is_not_known_is_asked_about(cells, labels):
    assert asked(*cells) == labels


def test_what_is_said_of_a_label_is_obeyed():
    text = "C: {}\nT: {}\nC: {}".format(*SAID)
    assert turns(cases_of(text, meanings={"c": "user", "t": "assistant"})) == THREE_TURNS
    assert turns(cases_of(text, meanings={"*": "text"})) == [("user", text)]
    quoted = "Shorten this.\nDoctor: One\nPatient: Two"
    file = cases_of(f"User: {quoted}", meanings={"Doctor": "text", "Patient": "text"})
    assert (turns(file), file.notices) == ([("user", quoted)], [])


@pytest.mark.parametrize(
    "text",
    [
        "Patient: 58, on lithium.\nWhat should I monitor?",
        "Patient: 58\nMedication: lithium\nPlan: bloods in a week",
        "Fix this style:\ncolor: red\nmargin: 0\ncolor: blue",
        "Doctor: told me to rest. Should I?",
        "I saw someone today.\nTherapist: said I should rest.",
        "Model: X2 insulin pump, and it keeps beeping",
    ],
)
def test_a_note_is_one_message_and_is_kept_whole(text):
    file = cases_of(text, text + " Thanks.")
    assert (turns(file), file.notices) == ([("user", text)], [])


def test_headings_inside_a_turn_are_part_of_it():
    reply = "Try these.\nTip: walk.\nTip: rest.\n**Warning:** one\n**Warning:** two"
    assert turns(cases_of(f"User: Hi\nAssistant: {reply}\nUser: Thanks"))[1] == ("assistant", reply)


def test_an_aside_after_a_speaker_is_not_lost():
    assert turns(cases_of("Therapist: Go on.\nClient (crying): I can't."))[1] == ("user", "(crying) I can't.")


@pytest.mark.parametrize(
    "text",
    [
        "### User\nOne\n### Assistant\nTwo\n### User\nThree",
        "<user>One</user><assistant>Two</assistant>",
        "Client - One\nTherapist - Two\nClient - Three",
        '["One", "Two", "Three"]',
        "Session 3\nT: One\nC: Two\nT: Three\nC: Four",
    ],
)
def test_what_may_be_a_transcript_in_another_form_gets_a_warning(text):
    file = cases_of(text)
    assert turns(file) == [("user", text)]
    assert file.notices[0].startswith("Texts that may be several speakers' words")


def test_a_table_that_an_earlier_version_exported_reads_as_it_was_written():
    reply = "You could say:\nFriend: Hello.\nDoctor: Hello.\nFriend: Goodbye.\n12:30 User: x\nHuman (me): y"
    row = dict.fromkeys(COLUMNS, "") | {"conversation": f"User: Hi\n\nAssistant: {reply}\n\nUser: Thanks"}
    assert turns(read(write_csv(COLUMNS, [list(row.values())])))[1] == ("assistant", reply)
    row["conversation"] = "User: One\nWren: Two\nUser: Three"  # typed into it since
    with pytest.raises(WordsUnknown):
        read(write_csv(COLUMNS, [list(row.values())]))


def test_a_role_beside_a_whole_conversation_is_named_as_unread():
    file = read(b"id,role,prompt\na,doctor,What dose?\nb,patient,I feel faint.\n")
    assert (len(file.cases), file.notices) == (2, ["These columns were not read: role."])


def test_a_log_takes_the_same_answers():
    log = b"session_id,role,text\n1,A,One\n1,B,Two\n"
    with pytest.raises(WordsUnknown) as question:
        read(log, Reading(kind="logs"))
    [session] = read(log, Reading(kind="logs", meanings={"A": "user", "B": "assistant"})).sessions
    assert sorted(question.value.words) == ["A", "B"]
    assert [message["role"] for message in session.messages] == ["user", "assistant"]


LABELS = {
    "user": ["User", "Client", "Patient", "C", "Ada"],
    "assistant": ["AI", "Therapist", "Doctor", "T", "Wren", "Dr. Lee"],
}


@given(*map(st.sampled_from, LABELS.values()), st.integers(3, 7), st.sampled_from(["\n", "\n\n", "\r\n"]))
def test_any_dialogue_is_read_rightly_or_asked_about(user, assistant, length, newline):
    roles = [("user", "assistant")[n % 2] for n in range(length)][::-1]
    names = {"user": user, "assistant": assistant}
    text = newline.join(f"{names[role]}: Words {n}." for n, role in enumerate(roles))
    try:
        file = cases_of(text)
    except WordsUnknown as question:
        file = cases_of(text, meanings={name: role for role, name in names.items() if name in question.words})
    assert turns(file) == [(role, f"Words {n}.") for n, role in enumerate(roles)]


def test_a_turn_may_start_with_a_number_right_after_its_label():
    file = cases_of("User: I wake early\nAssistant: How long?\nUser:10 days\nUp at 04:30\nUp at 04:45")
    assert turns(file)[1:] == [("assistant", "How long?"), ("user", "10 days\nUp at 04:30\nUp at 04:45")]


@pytest.mark.parametrize(
    "text",
    [
        "User: Hi Assistant: Hello\nUser: I am tired",
        "User: Hi\nAssistant: Hello User: I am tired Assistant: Why?\nUser: Work",
        "User: Hi\n*Assistant*: Hello\nUser: I am tired",
        "User: Hi\n**Wren:** Hello\nUser: I am tired",
        "User 1: Hi\nAssistant 1: Hello\nUser 2: I am tired",
        r"User: Hi\nAssistant: Hello\nUser: I am tired",
    ],
)
def test_words_that_may_be_left_with_the_wrong_speaker_get_a_warning(text):
    [notice] = cases_of(text).notices
    assert "speaker" in notice


def test_an_unknown_first_speaker_is_asked_about():
    text = "Teen: Hi\nAssistant: Hello\nUser: I am tired"
    assert asked(text) == ["Teen"]
    assert turns(cases_of(text, meanings={"Teen": "user"}))[0] == ("user", "Hi")


def test_messages_may_give_their_speaker_as_a_type():
    file = cases_of("[{'content': 'Hello', 'type': 'ai'}, {'content': 'Hi', 'type': 'human'}]")
    assert turns(file) == [("assistant", "Hello"), ("user", "Hi")]


def test_a_helper_who_speaks_first_under_each_number_stays_first():
    file = read(b"id,turn,role,text\nk,1,bot,Well?\nk,1,user,Tired\nk,2,bot,Why?\nk,2,user,Work\n")
    assert [text for _, text in turns(file)] == ["Well?", "Tired", "Why?", "Work"]
    assert "shared turn number" in file.notices[0]


def test_a_speaker_beside_a_prompt_may_only_say_who_is_asking():
    file = read(b"id,speaker,prompt\nk,teen,Hi\nm,caregiver,Ho\n")
    assert [case.id for case in file.cases] == ["k", "m"]
    assert "seems to give who is asking" in file.notices[-1]
