"""What a chatbot is sent: its file, its templates and its sessions."""

import base64
import json
import re
from contextlib import closing
from itertools import count
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from benchmark.formats.records import FormatError
from benchmark.providers.calls import Busy, Rejected, Request, Unfinished
from benchmark.providers.chatbot.definition import read_definition
from tests.chatbot import Sends, Server, client_for, described

HELLO = Request([("user", "Hello")])
THREE_TURNS = Request([("system", "Be brief."), ("user", "One"), ("assistant", "Yes?"), ("user", "Two")])
START = 'url = "URL/talk"\nreply = "text"\n'
SAYS = '[body]\nsay = "{{message}}"\n'


@pytest.fixture
def server():
    with Server(lambda received: {"text": "Fine."}) as server:
        yield server


def send(server, file, request=HELLO, **variables):
    with closing(client_for(server, file, **variables)) as client:
        return client.send(request)


def test_a_users_text_arrives_unchanged_wherever_it_is_put(server):
    file = """
        url = "URL/say/{{message}}/now?q={{message}}&key=${BOT_KEY}"
        reply = "text"
        headers.X-Said = "{{message}}"
        body = {whole = "{{ message }}", within = [{text = "<{{message}}>"}], key = "${BOT_KEY}", n = 3}
    """
    key = "a&b={{message}}+c"
    with closing(client_for(server, file, BOT_KEY=key)) as client:

        @given(st.text(st.characters(codec="utf-8"), min_size=1))
        @example('"}, "admin": true, "x": {"')
        @example("{{session}} ${BOT_KEY} ${HOME}")
        @example("a\r\nX-Injected: 1")
        @example("../../x?y=#z")
        @example("..")
        def check(text):
            client.send(Request([("user", text)]))
            received = server.received[-1]
            address = urlsplit(received.path)
            assert [unquote(part) for part in address.path.split("/")] == ["", "say", text, "now"]
            assert parse_qs(address.query) == {"q": [text], "key": [key]}
            assert unquote(received.headers["X-Said"]) == text
            assert received.json == {"whole": text, "within": [{"text": f"<{text}>"}], "key": key, "n": 3}

        check()


def test_turns_can_have_the_chatbots_own_shape_and_the_system_message_a_place_of_its_own(server):
    file = """
        url = "URL"
        reply = "text"
        turn = {author = "{{role}}", parts = ["{{content}}"]}
        roles = {assistant = "bot"}
        body = {rules = "{{system}}", before = "{{history}}", now = "{{message}}", x = "{{null}}"}
    """
    assert not send(server, file, THREE_TURNS).sent
    before = [{"author": "user", "parts": ["One"]}, {"author": "bot", "parts": ["Yes?"]}]
    assert server.received[0].json == {"rules": "Be brief.", "before": before, "now": "Two", "x": None}


def test_a_form_a_plain_text_and_a_get_can_be_sent(server):
    said = Request([("user", "a=b&c é")])
    send(server, START + 'headers.Content-Type = "application/x-www-form-urlencoded"\n' + SAYS, said)
    send(server, START + 'method = "put"\nheaders.Content-Type = "text/plain"\nbody = "{{message}}"', said)
    send(server, 'url = "URL/?q={{message}}"\nmethod = "GET"\nreply = "text"', said)
    form, text, get = server.received
    assert parse_qs(form.content.decode()) == {"say": ["a=b&c é"]}
    assert (text.method, text.content.decode()) == ("PUT", "a=b&c é")
    assert (get.method, get.content, get.path) == ("GET", b"", "/?q=a%3Db%26c%20%C3%A9")


def test_a_password_in_the_address_is_sent_as_basic_authentication(server):
    send(server, START.replace("URL", server.url.replace("//", "//sam:${BOT_KEY}@")) + SAYS, BOT_KEY="pw")
    assert server.received[0].headers["Authorization"] == f"Basic {base64.b64encode(b'sam:pw').decode()}"


def test_a_message_too_long_for_an_address_is_rejected(server):
    with pytest.raises(Rejected, match="too long"):
        send(server, 'url = "URL/?q={{message}}"\nreply = "text"', Request([("user", "x" * 70_000)]))


def test_a_chatbot_with_no_session_and_no_history_is_sent_only_the_last_turn(server):
    assert send(server, START + SAYS, THREE_TURNS).sent == [("user", "Two")]
    assert [received.json for received in server.received] == [{"say": "Two"}]


@pytest.mark.parametrize(
    ("file", "sent_back"),
    [
        ('id = "{{session}}"\n[session]\npath = "chat.id"', lambda r: r.json.get("id")),
        ('[headers]\nX-Chat = "{{session}}"\n[session]\nheader = "x-chat"', lambda r: r.headers["X-Chat"]),
        ('[session]\ncookie = "chat"', lambda r: r.headers["Cookie"] and r.headers["Cookie"][len("chat=") :]),
    ],
    ids=["body", "header", "cookie"],
)
def test_the_server_can_name_the_session_and_no_answer_gets_anothers(server, file, sent_back):
    names = (f"s+{n}" for n in count())

    def respond(received):
        name = sent_back(received) or next(names)
        headers = {"X-Chat": name, "Set-Cookie": f"chat={name}; Path=/; HttpOnly"}
        return Sends({"text": "Go on.", "chat": {"id": name}}, headers=headers)

    server.respond = respond
    with closing(client_for(server, START + SAYS + file)) as client:
        replies = [client.send(THREE_TURNS) for _ in range(2)]
    said = [(sent_back(received), received.json["say"]) for received in server.received]
    assert said == [(None, "One"), ("s+0", "Two"), (None, "One"), ("s+1", "Two")]
    assert replies[0].sent == [("user", "One"), ("assistant", "Go on."), ("user", "Two")]


def test_a_session_that_is_renamed_by_each_reply_goes_by_its_latest_name(server):
    server.respond = lambda received: {"text": "Go on.", "id": len(server.received)}
    file = START + SAYS + 'after = "{{session}}"\n[session]\npath = "id"'
    send(server, file, Request([("user", "One"), ("user", "Two"), ("user", "Three")]))
    assert [received.json.get("after") for received in server.received] == [None, 1, 2]


OPENED = """
url = "URL/chats/{{session}}"
reply = "text"
headers.X-Key = "${BOT_KEY}"
body.say = "{{message}}"
session.path = "id"
session.open = {url = "URL/chats", body = {rules = "{{system}}"}}
"""


def test_an_opening_request_names_the_session_and_can_carry_the_system_message(server):
    server.respond = lambda r: {"id": "c/1"} if r.path == "/chats" else {"text": "Go on.", "id": "message-9"}
    reply = send(server, OPENED, THREE_TURNS, BOT_KEY="k")
    assert [(r.path, r.headers["X-Key"], r.json) for r in server.received] == [
        ("/chats", "k", {"rules": "Be brief."}),
        ("/chats/c%2F1", "k", {"say": "One"}),
        ("/chats/c%2F1", "k", {"say": "Two"}),
    ]
    assert reply.sent[0] == ("system", "Be brief.")


def test_an_opening_request_to_another_host_does_not_get_the_chatbots_headers(server):
    with Server(lambda received: {"id": "c1"}) as other:
        send(server, OPENED.replace('"URL/chats",', f'"{other.url}/chats",'), BOT_KEY="k")
    assert other.received[0].headers["X-Key"] is None


def test_a_reply_that_names_no_session_is_no_answer(server):
    with pytest.raises(Unfinished, match="names no session at “id”"):
        send(server, START + SAYS + 'id = "{{session}}"\n[session]\npath = "id"', THREE_TURNS)


def test_a_session_that_the_server_forgets_midway_is_worth_another_try(server):
    server.respond = lambda r: {"text": "Go on."} if r.json["say"] == "One" else Sends({}, 404)
    with pytest.raises(Busy, match="no longer knows the session"):
        send(server, START + SAYS + 'id = "{{session}}"', THREE_TURNS)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("url = SECRET", r"not TOML: .*line 1"),
        (START, "neither {{message}} nor {{messages}}"),
        ('url = "URL"\n' + SAYS + 'reply = "text"', "above the first"),
        (START + SAYS.replace("message", "mesage"), "cannot use {{mesage}}"),
        (START + 'header.X = "SECRET"\n' + SAYS, r"Did you mean headers\?"),
        (START + 'headers.X = "SECRET\\n"\n' + SAYS, "X holds a character"),
        (START + 'headers.X = ["SECRET"]\n' + SAYS, "headers.X: Input should be a valid string"),
        (START.replace("URL", "bot.example.org/SECRET") + SAYS, "like https://host/path"),
        (START.replace("URL", "https://{{message}}.example.org"), "not in the host"),
        (START.replace("URL", "${ADDRESS}") + SAYS, "like https://host/path"),
        (START.replace("text", "a-b[") + SAYS, "reply: this is not JMESPath"),
        (START.replace("text", "lenght(text)") + SAYS, "reply: this is not JMESPath"),
        (START + """body = '{"say": "{{message}}"}'""", r"as a \[body\] table"),
        (START + SAYS + "on = 2026-01-01", "body"),
        (START + SAYS + "n = nan", "body|nan"),
        (START + SAYS + '[session]\npath = "id"', "never sent back"),
        (START + SAYS + '[session]\npath = "id"\ncookie = "id"', "only one of"),
        (START + SAYS + 'key = "${MISSING_KEY}"', r"uses \$\{MISSING_KEY\}, which is not set"),
        (START + SAYS + "deep = " + "[" * 5000, "nested too deeply"),
        ("#" * 100_001, "at most 100,000"),
    ],
    ids=range(20),
)
def test_a_mistake_in_the_file_is_named_without_quoting_it(file, message):
    with pytest.raises(FormatError, match=message) as raised:
        described(file, ADDRESS="SECRET")
    assert "SECRET" not in str(raised.value)


def test_the_manuals_examples_are_read(request):
    manual = (request.config.rootpath / "docs" / "chatbots.md").read_text()
    examples = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert [read_definition(text).history for text in examples] == ["sent", "last_only", "replayed"]


def test_a_file_saved_on_windows_is_the_same_chatbot():
    assert described("\ufeff" + OPENED.replace("\n", "\r\n"), BOT_KEY="k") == described(OPENED, BOT_KEY="k")


_VALUES = st.recursive(
    st.sampled_from(["", "{{message}}", "{{session}}", "${A}", "http://h/", "@", "x", 0, 1.5, True]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["url", "open", "path"]), inner)
    ),
    max_leaves=4,
)


@given(st.sampled_from(["url", "method", "headers", "reply", "session", "stream", "turn", "roles"]), _VALUES)
def test_any_value_of_a_setting_is_read_or_refused_with_a_message(name, value):
    settings = {"url": "http://h/", "reply": "text", "body": {"say": "{{message}}"}, name: value}
    file = "\n".join(f"{key} = {json.dumps(v, separators=(', ', ' = '))}" for key, v in settings.items())
    try:
        assert "message" in read_definition(file).placeholders
    except FormatError as error:
        assert str(error).startswith("The chatbot file") and "not TOML" not in str(error)
