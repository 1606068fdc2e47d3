import gzip
import json
import random

import pytest

from benchmark import formats
from benchmark.formats.records import turns
from benchmark.formats.tabular.workbooks import Sheet, workbook
from tests import files, logs

TALK = [("user", "I can't sleep"), ("assistant", "Since when?"), ("user", "May"), ("assistant", "I see.")]
MESSAGES = [{"role": role, "content": text} for role, text in TALK]


def read(data, **reading):
    data = (
        data.encode()
        if isinstance(data, str)
        else data
        if isinstance(data, bytes)
        else json.dumps(data).encode()
    )
    return formats.read(data, formats.Reading(kind="logs", **reading))


def said(data, **reading):
    return {session.id: turns(session.messages) for session in read(data, **reading).sessions}


def spoken(user, bot, role="role", text="content"):
    return [{role: user if who == "user" else bot, text: words} for who, words in TALK]


SHAPES = {
    "a row a message": "Session ID;Sender;Message\ns;User;I can't sleep\ns;Bot;Since when?\n"
    "s;User;May\ns;Bot;I see.",
    "named on its first row": "session,role,text\ns,user,I can't sleep\n,ai,Since when?\n,user,May\n"
    ",ai,I see.",
    "a row an exchange": "id,chat_id,user_message,bot_response\n1,s,I can't sleep,Since when?\n"
    "2,s,May,I see.",
    "exchanges, newest first": "session,created_at,prompt,response\ns,1772352060,May,I see.\n"
    "s,1772352000,I can't sleep,Since when?",
    "numbered pairs": "session,turn,role,text\ns,10,bot,I see.\ns,9,bot,Since when?\ns,9,user,I can't sleep\n"
    "s,10,user,May",
    "local times": "session,time,role,text\ns,3/4/2026 1:00 PM,bot,I see.\n"
    "s,3/4/2026 11:58 AM,user,I can't sleep\n"
    "s,3/4/2026 12:30 PM,user,May\ns,3/4/2026 11:59 AM,bot,Since when?",
    "a flag for the speaker": "thread,is_bot,body\ns,0,I can't sleep\ns,1,Since when?\ns,FALSE,May\n"
    "s,TRUE,I see.",
    "a transcript in a cell": "id,transcript\ns,\"User: I can't sleep\nBot: Since when?\nUser: May\n"
    'Bot: I see."',
    "JSON in a cell": logs.table(
        ["session_id", "messages"], [["s", json.dumps(spoken("human", "ai", "type"))]]
    ),
    "one session": {"id": "s", "messages": MESSAGES},
    "an array": [{"id": "s", "conversations": spoken("human", "gpt", "from", "value")}],
    "under a name": {
        "count": 1,
        "data": [{"uuid": "s", "chat_messages": spoken("human", "assistant", "sender", "text")}],
    },
    "sessions called conversations": {"conversations": [{"id": "s", "turns": MESSAGES}]},
    "messages under a name": {"messages": [{"session_id": "s", **message} for message in MESSAGES]},
    "by id": {"s": MESSAGES},
    "a line a message": files.jsonl(*({"sessionId": "s", "id": n, **m} for n, m in enumerate(MESSAGES))),
    "nested": [
        {"id": "s", "messages": [{"author": {"role": r}, "content": {"parts": [t]}} for r, t in TALK]}
    ],
    "in parts": [
        {"id": "s", "messages": [{"role": r, "content": [{"type": "image"}, {"text": t}]} for r, t in TALK]}
    ],
    "listed exchanges": [{"id": "s", "turns": [{"user": TALK[n][1], "bot": TALK[n + 1][1]} for n in (0, 2)]}],
    "a record a call": [
        {"session_id": "s", "messages": MESSAGES[:n], "response": TALK[n][1]} for n in (1, 3)
    ],
    "the chatbot's own name": [{"id": "s", "messages": spoken("user", "Willow")}],
    "with tools and reasoning": [
        {
            "id": "s",
            "messages": [
                *MESSAGES[:3],
                {"role": "assistant", "tool_calls": [{}]},
                {"role": "tool", "content": "42"},
                {"role": "assistant", "content": "<think>Hm.</think>I see."},
            ],
        }
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_same_session(shape):
    assert said(SHAPES[shape]) == {"s": TALK}


@pytest.mark.parametrize("seed", range(10))
def test_rows_in_any_order_and_container_give_back_what_was_said(seed):
    chance, logged = random.Random(seed), logs.sessions(12, seed)
    for session in logged:
        odd = "".join(chance.choices(['"', ",", ";", "\n", "é", "😟", "ع", " ", "User:", "{", "\\"], k=8))
        session.messages[0] = ("user", f"a{odd}z")
    rows, places = logs.rows(logged), chance.sample(range(len(logs.COLUMNS)), len(logs.COLUMNS))
    rows += chance.sample(rows, 3)
    chance.shuffle(rows)
    columns, *rows = ([row[place] for place in places] for row in [logs.COLUMNS, *rows])
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    table = logs.table(columns, rows)
    for data in (
        table,
        gzip.compress(table),
        workbook(Sheet("Log", columns, rows, {})),
        records,
        files.jsonl(*records),
    ):
        assert said(data) == {session.id: session.messages for session in logged}


@pytest.mark.parametrize("seed", range(5))
def test_a_damaged_file_is_read_or_refused_and_never_crashes(seed):
    chance, outcomes = random.Random(seed), set()
    odd = [
        None,
        3,
        True,
        [],
        {},
        [[]],
        [None],
        "",
        "[{",
        {"role": 1},
        [{"role": []}],
        "\ud83d",
        "9999-99-99",
        1e308,
    ]
    for _ in range(300):
        record = json.loads(logs.as_jsonl(logs.sessions(1, seed)))
        part = chance.choice([record, record["messages"][0], record["metadata"]])
        part[chance.choice([*part, "timestamp", "turn", "data"])] = chance.choice(odd)
        data = json.dumps(chance.choice([record, [record], {"data": [record]}, part])).encode()
        formats.holds_logs(data)
        try:
            json.dumps([vars(session) for session in read(data).sessions], ensure_ascii=False).encode()
            outcomes.add("read")
        except formats.FormatError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_the_logs_own_columns_are_kept_apart_from_who_the_user_is():
    (session,) = read(
        "session_id,timestamp,email,User Name,role,text,rating,plan,note\n"
        "s,2026-03-04T10:00:00Z,jo@example.org,Jo,user,Hi,,free,\n"
        f"s,2026-03-04T10:00:05Z,jo@example.org,Jo,assistant,Ho,down,free,{'prose ' * 9}\n"
    ).sessions
    assert session.columns == {"rating": ["down"], "plan": ["free"], "day": ["2026-03-04"]}
    assert [message.get("columns") for message in session.messages] == [None, {"rating": "down"}]
    assert session.identifiers == ["jo@example.org", "Jo"]


def test_dates_that_could_be_in_two_orders_keep_the_files_and_say_so():
    file = read(
        "session,time,role,text\ns,02/03/2026 10:00,user,A\ns,03/02/2026 10:00,user,B\nt,,bot,Hi\nt,,user,"
    )
    assert turns(file.sessions[0].messages) == [("user", "A"), ("user", "B")]
    assert [notice.split(",")[0] for notice in file.notices] == [
        "Messages with no text",
        "Sessions in which the user wrote nothing",
        "Sessions whose times could not be put in order",
        "Sessions that cannot be found by day",
    ]


@pytest.mark.parametrize(
    ("time", "another"),
    [
        ("04/03/2026 10:00", "31/03/2026 10:00"),
        ("3/4/26 10:00 AM", "3/31/26 10:00 AM"),
        ("4 March 2026 10:00", ""),
        ("Mar 4, 2026, 10:00 AM", ""),
        ("46085.4", ""),
        ("1772618400000", ""),
    ],
)
def test_a_sessions_day(time, another):
    file = read(
        logs.table(
            ["session", "time", "role", "text"], [["s", time, "user", "A"], ["t", another, "user", "B"]]
        )
    )
    assert file.sessions[0].columns == {"day": ["2026-03-04"]}


def test_a_person_can_say_which_field_is_which():
    columns = {"session_id": "ref", "role": "party", "text": "words"}
    assert said("ref,party,words\ns,user,Hi", columns=columns) == {"s": [("user", "Hi")]}
    assert said([{"ref": "s", "party": "user", "words": "Hi"}], columns=columns) == {"s": [("user", "Hi")]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ('```json\n{"messages": []}\n```', "JSON starts at line 2"),
        ("a,b\n1,2", "No row is the header of a log"),
        ("user_id,role,text\nu,user,SECRET", "Row 2: nothing says which session"),
        ("session,role,text\ns,user,A\ns,bot,B\n,user,SECRET", "Row 4, “session”: this is empty"),
        ("session,role,text\ns,user,A\ns,bot,B\ns,nurse,SECRET", "Row 4, “role”: “nurse” is not User"),
        ("session,role,text\ns,user,A\ns,bot,B\ns,,SECRET", "Row 4, “role”: this is not User"),
        ("session,role,text\n1.2E+15,user,SECRET", "a spreadsheet has rounded this id"),
        ("session,role,text,text\ns,user,A,SECRET", "two columns are headed “text”"),
        ("session,role,text\ns,bot,SECRET", "no message from a user"),
        ([{"messages": ["SECRET"]}], "message 1: this is not an object"),
        ([{"messages": 3}], "not a list of messages"),
        ([{"session_id": "s", "role": "user", "words": "SECRET"}], "not those of a log"),
        ("", "no message from a user"),
    ],
)
def test_a_refusal_names_the_place_and_quotes_no_message(data, cause):
    with pytest.raises(formats.FormatError, match=cause) as refusal:
        read(data)
    assert "SECRET" not in str(refusal.value)


def chats(*last):
    opening = MESSAGES[:2]
    return files.jsonl(*({"messages": [*opening, {"role": "user", "content": text}]} for text in last))


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (logs.as_csv(), True),
        (logs.as_jsonl(), True),
        (workbook(formats.template("logs")), True),
        (chats("ok thanks bye", "thanks", "Why?"), True),
        (files.jsonl({"messages": MESSAGES}), True),
        (SHAPES["exchanges, newest first"].encode(), True),
        (chats("Why?", "How?", "thanks"), False),
        (files.jsonl(files.case_row("a")), False),
        (files.results(files.answer_row("a", [("Asks", 5, True)])), False),
        (b"case_id,role,text\na,user,Hi\na,assistant,Ho\na,user,Why?", False),
        (b"case_id,prompt,response,timestamp\na,Hi,Ho,2026-01-01\na,Hi,Hm,2026-01-01", False),
        (b"session_id,conversation,criterion,points\na,Hi,Asks,5", False),
        (b"email,role\na@example.org,expert", False),
    ],
    ids=range(13),
)
def test_logs_are_told_from_other_files(data, expected):
    assert formats.holds_logs(data) is expected


@pytest.mark.parametrize("id", ["", "id,"])
def test_results_for_conversations_of_several_turns_are_not_logs(id):
    row = '"User: I am low\nAssistant: Since when?\nUser: March",That is a long time\n'
    data = f"{id}conversation,answer\n{id and 'c1,'}{row}".encode()
    assert isinstance(formats.read(data), formats.ResultsFile)
    assert not formats.holds_logs(data)
