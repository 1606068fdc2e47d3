"""Telling a chatbot's logs from cases that were written to end at the message to answer."""

from collections.abc import Sequence
from contextlib import suppress

from benchmark.formats.logs import headers, sessions
from benchmark.formats.logs.sources import Record
from benchmark.formats.records import FormatError, Json
from benchmark.formats.tabular.tables import Reading, header_key
from benchmark.logs.turns import is_farewell, user_turns

ENOUGH = 2000  # records, to judge a file by
_OF_A_BENCHMARK = frozenset(
    {"criterion", "criteria", "rubric", "rubrics", "rubricitems", "met", "grade", "promptid", "answerno"}
)


def end_in_farewells(conversations: Sequence[Sequence[Json]]) -> bool:
    """Whether the user's last message is a farewell in a fifth of them, or more."""
    last = [said[places[-1]]["content"] for said in conversations if (places := user_turns(said))]
    farewells = sum(map(is_farewell, last))
    return farewells > 1 and farewells * 5 >= len(last)


def is_of_a_benchmark(record: Record) -> bool:
    return any(header_key(name) in _OF_A_BENCHMARK for name in record.values)


def are_logs(records: Sequence[Record], reading: Reading) -> bool:
    fields = records[0].fields
    id_header = header_key(fields.get("session_id", ""))
    if headers.suffices(fields) and id_header.startswith(("session", "thread")):
        return True
    with suppress(FormatError):
        said = [session.messages for session in sessions.read(records, reading, "").sessions]
        if end_in_farewells(said):
            return True
        if (
            header_key(fields.get("reply", "")) == "answer"
            and "conversation" in fields
            and "time" not in fields
        ):
            return False  # the columns of a table of results
        long = [messages for messages in said if len(user_turns(messages)) > 1]
        answered = sum(messages[-1]["role"] == "assistant" for messages in long)
        return id_header != "caseid" and bool(long) and ("time" in fields or answered * 2 > len(said))
    return "role" in fields and "time" in fields and id_header not in ("", "caseid")
