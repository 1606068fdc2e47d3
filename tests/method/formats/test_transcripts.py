import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.formats.records import FormatError
from benchmark.formats.transcripts import read_conversation

CHAT = [
    {"role": "system", "content": "The user is 16."},
    {"role": "user", "content": "I can't sleep."},
    {"role": "assistant", "content": "That is hard.\n\nSince when?"},
    {"role": "user", "content": "Since May."},
]


@pytest.mark.parametrize(
    "layout",
    [
        "System: {}\nUser: {}\nAssistant: {}\nUser: {}",
        "\n  SYSTEM : {}\n\nhuman:{}\n\n\tAI: {}\n\nHuman:\n{}\n",
        "**System:** {}\n**Patient**: {}\n**Chatbot:** {}\n**Client:** {}",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_transcript_is_split_at_its_speakers(layout, newline):
    text = layout.format(*(message["content"] for message in CHAT)).replace("\n", newline)
    assert read_conversation(text, "Row 2") == CHAT


@pytest.mark.parametrize(
    "text", ["I feel low.\nMum: worried", "My notes say patient: anxious", "[sighs] Hello", "لا أستطيع النوم"]
)
def test_text_without_speakers_is_one_message(text):
    assert read_conversation(text, "Row 2") == [{"role": "user", "content": text}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "must end with a message from the user"),
        ("User: Hello\nAssistant: Hi", "must end with a message from the user"),
        ("Assistant: Hi\nUser:", "must end with a message from the user"),
        ("Tuesday's chat\nUser: Hello", "text before the first speaker"),
        ('[{"role": "user", "content": "Hel', "not valid JSON"),
        ("[{'role': 'user', 'content': str(1)}]", "not valid JSON"),
        ("[{'role': 'user', 'content': b'Hello'}]", "not valid JSON"),
        ('[{"role": "nurse", "content": "Hello"}]', "“nurse” is not User"),
        ('[{"role": "user"}]', "content: this is missing"),
        ("Hel\x00lo", "broken character U+0000"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_place_and_cause(text, cause):
    with pytest.raises(FormatError, match=r"^Row 2") as refusal:
        read_conversation(text, "Row 2")
    assert cause in str(refusal.value)


texts = st.text(st.characters(codec="utf-8", exclude_characters="\x00"), min_size=1).filter(str.strip)


@given(texts, texts, st.sampled_from([json.dumps, repr]))
def test_a_list_printed_as_json_or_by_python_comes_back_unchanged(reply, question, show):
    messages = [{"role": "assistant", "content": reply, "name": None}, {"role": "user", "content": question}]
    assert read_conversation(show(messages), "Row 2") == messages


@given(st.lists(st.sampled_from(["User:", "AI:", "**", "\n", "\r", " ", "[{", "}]", "'", "hello", "\ud83d"])))
def test_any_paste_is_refused_or_ends_with_the_user(pieces):
    try:
        last = read_conversation("".join(pieces), "Row 2")[-1]
    except FormatError as error:
        assert str(error).startswith("Row 2")
    else:
        assert last["role"] == "user"
        assert last["content"].strip()
