"""Putting a log's records together as sessions.

No refusal quotes a message, since whoever loads the file may be about to draft without seeing the replies.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from benchmark.formats import limits
from benchmark.formats.fields import UNSTORABLE
from benchmark.formats.logs import headers, order
from benchmark.formats.logs.sources import NO_LAYOUT, Record, record_of
from benchmark.formats.records import FormatError, Json, LogsFile, SessionRecord, turns
from benchmark.formats.speakers import ROLES, Speakers, ask_about
from benchmark.formats.tabular.placeholders import is_placeholder
from benchmark.formats.tabular.tables import NO, YES, Meanings, Problems, Reading, header_key, plain
from benchmark.formats.transcripts import listed_or_labelled
from benchmark.reasoning import answer_of

MAX_VALUE = 40  # characters. A longer value is prose, which could repeat a reply.
DAY = "day"  # the column that is made from the log's times
_LEFT_OUT = {
    "empty": "Messages with no text, which were left out: {}.",
    "placeholders": "Messages such as “NA” that may stand for a missing one, and were kept as text: {}.",
    "tools": "Tool calls and events, which were left out: {}.",
    "twice": "Messages that the log has twice, and that were read once: {}.",
    "silent": "Sessions in which the user wrote nothing, which were left out: {}.",
    "unordered": "Sessions whose times could not be put in order, and which keep the file's order: {}.",
    "undated": "Sessions that cannot be found by day, since their dates are not clear (2026-03-31 is): {}.",
}


@dataclass(frozen=True)
class _Said:
    place: str
    speaker: str
    text: str
    turn: str = ""
    time: str = ""
    others: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class _Session:
    id: str
    place: str
    said: list[_Said] = field(default_factory=list)
    system: str = ""
    time: str = ""
    others: Mapping[str, Any] = field(default_factory=dict)
    is_listed: bool = False  # one record lists its messages, and so gives their order

    @property
    def start(self) -> str:
        return self.time or next((said.time for said in self.said), "")


def read(records: Iterable[Record], reading: Reading, format: str) -> LogsFile:
    problems, counts, speakers = Problems(), Counter[str](), Speakers(Meanings(reading.meanings))
    gathered = _gather(records, reading.columns, speakers, problems)
    problems.refuse_if_any()
    roles, notices = _roles([said for session in gathered for said in session.said], speakers.meanings)
    notices += speakers.notices
    not_by = order.ruled_out(session.start for session in gathered)
    made = (_finished(session, roles, not_by, counts) for session in gathered)
    sessions = _longest_of_each([session for session in made if session])
    if not sessions:
        raise FormatError("The log holds no message from a user.")
    notices += [text.format(counts[cause]) for cause, text in _LEFT_OUT.items() if counts[cause]]
    return LogsFile(sessions, format, notices)


def _plain_text(value: Any) -> str:
    """Logs cut messages off in the middle of an emoji, and that should not stop a whole file."""
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    return UNSTORABLE.sub("\ufffd", text).replace("\r\n", "\n").replace("\r", "\n").strip()


def _text(record: Record, name: str) -> str:
    """Of a message in parts, the text. Pictures and tool calls have none."""
    value = record[name]
    if isinstance(value, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in value)
        value = "\n".join(part for part in parts if isinstance(part, str))
    if len(text := _plain_text(value)) > limits.MAX_TEXT:
        raise FormatError(f"{record.where(name)}: this is longer than {limits.MAX_TEXT:,} characters.")
    return text


def _gather(
    records: Iterable[Record], chosen: Mapping[str, str], speakers: Speakers, problems: Problems
) -> list[_Session]:
    listed: list[_Session] = []
    by_id: dict[str, _Session] = {}
    ids, unnamed, above = Counter[str](), [], None
    for record in records:
        with problems:
            id = _plain_text(record["session_id"])[:200]
            if "conversation" in record.fields:
                listed.append(_whole(record, id, chosen, speakers))
                continue
            said = list(_said(record))
            if "session_id" not in record.fields and "role" in record.fields:
                raise FormatError(
                    f"{record.place}: nothing says which session this message is in. Say which column is"
                    " “session_id”."
                )
            if "session_id" not in record.fields:
                listed.append(_Session("", record.place, said, _text(record, "system")))
                continue
            if id:
                ids[id] += 1
                above = by_id.setdefault(id, _Session(id, record.place))
            else:
                unnamed.append(record.where("session_id"))
            if above:
                above.said += said
                above.system = above.system or _text(record, "system")
    # A sheet may name each session once, on its first row. Otherwise a gap could join two people's words.
    if unnamed and (
        sum(ids.values()) > len(ids) or sum(len(s.said) for s in by_id.values()) < len(ids) + len(unnamed)
    ):
        for where in unnamed:
            with problems:
                raise FormatError(f"{where}: this is empty. Fill it in, or remove the row.")
    return [*listed, *by_id.values()]


def _said(record: Record) -> Iterator[_Said]:
    """The message that a record is, or the two of an exchange."""
    turn, time = _plain_text(record["turn"]), _plain_text(record["time"])
    if "user_message" in record.fields and "reply" in record.fields:
        identifying = {name: value for name, value in record.others.items() if headers.is_identifying(name)}
        yield _Said(record.place, "user", _text(record, "user_message"), turn, time, identifying)
        yield _Said(record.place, "assistant", _text(record, "reply"), turn, time, record.others)
        return
    speaker, header = _plain_text(record["role"]), header_key(record.fields.get("role", ""))
    if header in ("isuser", "fromuser", "isbot", "frombot") and plain(speaker) in YES | NO:
        speaker = "user" if (plain(speaker) in YES) == header.endswith("user") else "assistant"
    # In JSON, a tool call may have no field for text at all.
    if "role" not in record.fields or (
        "text" not in record.fields and headers.ROLES.get(plain(speaker)) in ("user", None)
    ):
        raise FormatError(f"{record.place}: its fields are not those of a log. {NO_LAYOUT}")
    yield _Said(record.where("role"), speaker, _text(record, "text"), turn, time, record.others)


def _whole(record: Record, id: str, chosen: Mapping[str, str], speakers: Speakers) -> _Session:
    value, where = record["conversation"], record.where("conversation")
    if isinstance(value, str):
        value = listed_or_labelled(_text(record, "conversation"), where, speakers)
    if not isinstance(value, list | None):
        raise FormatError(f"{where}: this is not a list of messages, or a transcript.")
    inner = {name: header for name, header in chosen.items() if header and name in ("role", "text")} | {
        "conversation": ""
    }
    said = [
        one
        for number, item in enumerate(value or [], 1)
        for one in _said(record_of(item, f"{where}, message {number}", inner))
    ]
    if reply := _text(record, "reply"):
        said.append(_Said(record.place, "assistant", reply))
    time = _plain_text(record["time"])
    return _Session(id, record.place, said, _text(record, "system"), time, record.others, is_listed=True)


def _roles(everything: Sequence[_Said], meanings: Meanings) -> tuple[dict[str, str], list[str]]:
    """Each speaker's role. A chatbot that goes by its own name is the one speaker besides the user."""
    first = {said.speaker: said for said in reversed(everything) if said.text}
    roles = {speaker: headers.ROLES[plain(speaker)] for speaker in first if plain(speaker) in headers.ROLES}
    roles |= {speaker: role for speaker in first if (role := meanings.of(speaker, ROLES))}
    unknown = [speaker for speaker in first if speaker not in roles]
    if len(unknown) == 1 and unknown[0] and {"user", "assistant"} & set(roles.values()) == {"user"}:
        return roles | {unknown[0]: "assistant"}, [f"“{unknown[0][:20]}” was taken to be the chatbot."]
    problems = Problems()
    for speaker in unknown:
        with problems:
            if 0 < len(speaker) <= 20:
                ask_about([speaker], first[speaker].place, may_be_text=False)
            raise FormatError(
                f"{first[speaker].place}: this is not User, Assistant or System. Change it to one of those,"
                " or say which column is “role”."
            )
    problems.refuse_if_any()
    return roles, []


def _is_repeat(one: _Said, earlier: Sequence[_Said]) -> bool:
    """Someone can write "no" twice in a minute, but hardly in one second, or under one turn's number."""
    return bool(one.turn) or one.time.count(":") > 1 or one.time.isdigit() or earlier[-1].text == one.text


def _in_order(
    session: _Session, roles: Mapping[str, str], not_by: set[str], counts: Counter[str]
) -> list[_Said]:
    said: list[_Said] = []
    seen = set()
    for one in session.said:
        same = (one.speaker, one.text, one.turn, one.time)
        if not one.text:
            counts["empty"] += 1
        elif not roles[one.speaker]:
            counts["tools"] += 1
        elif (one.turn or one.time) and same in seen and not session.is_listed and _is_repeat(one, said):
            counts["twice"] += 1
        else:
            said.append(one)
            seen.add(same)
            counts["placeholders"] += is_placeholder(one.text)
    if not said:
        return said
    # The two halves of an exchange are one record, and move together.
    records = [list(both) for _place, both in groupby(said, lambda one: one.place)]
    firsts = [both[0] for both in records]
    places = order.by_number([one.turn for one in firsts], [roles[one.speaker] for one in firsts])
    if places is None and len(firsts) > 1 and any(one.time for one in firsts):
        places = order.by_time([one.time for one in firsts], not_by)
        counts["unordered"] += places is None and not session.is_listed
    return said if places is None else [one for place in places for one in records[place]]


def _finished(
    session: _Session, roles: Mapping[str, str], not_by: set[str], counts: Counter[str]
) -> SessionRecord | None:
    said = _in_order(session, roles, not_by, counts)
    replies = [one.text for one in said if roles[one.speaker] == "assistant"]
    own = [dict(_columns(one.others, replies)) for one in said]
    columns: dict[str, list[str]] = {}
    # An exchange whose reply is missing still has its columns.
    for others in (session.others, *(one.others for one in session.said)):
        for name, value in _columns(others, replies, each=True):
            if value not in columns.setdefault(name, []):
                columns[name].append(value)
    if day := order.day_of(session.time or (said[0].time if said else ""), not_by):
        columns.setdefault(DAY, [day])
    elif session.start:
        counts["undated"] += 1
    messages: list[Json] = []
    for one, values in zip(said, own, strict=True):
        role = roles[one.speaker]
        # What every message has says nothing about any one of them.
        apart = {name: v for name, v in values.items() if any(other.get(name) != v for other in own)}
        if text := answer_of(one.text).strip() if role == "assistant" else one.text:
            messages.append({"role": role, "content": text, **({"columns": apart} if apart else {})})
    if not any(message["role"] == "user" for message in messages):
        counts["silent"] += 1
        return None
    has_system = session.system and not is_placeholder(session.system)
    if has_system and turns(messages[:1]) != [("system", session.system)]:
        messages.insert(0, {"role": "system", "content": session.system})
    about_user = (session.others, *(one.others for one in said if roles[one.speaker] == "user"))
    identifiers = {
        text: None
        for others in about_user
        for name, value in others.items()
        if headers.is_identifying(name)
        and isinstance(value, str | int)
        and 1 < len(text := _plain_text(value)) <= 200
    }
    return SessionRecord(session.id, messages, columns, list(identifiers), session.place)


def _quotes(value: str, replies: Sequence[str]) -> bool:
    """Whether it is a reply, or a preview of one. A single word is likelier to be a label, such as "yes"."""
    start = value.rstrip(".… ")
    return " " in start and any(reply.startswith(start) for reply in replies)


def _columns(
    others: Mapping[str, Any], replies: Sequence[str], *, each: bool = False
) -> Iterator[tuple[str, str]]:
    """The short values that a session can be found by. With `each`, a list gives all of its own."""
    for name, value in others.items():
        if not headers.is_identifying(name):
            for one in value if each and isinstance(value, list) else [value]:
                if (
                    not isinstance(one, list | dict)
                    and 0 < len(text := _plain_text(one)) <= MAX_VALUE
                    and not _quotes(text, replies)
                ):
                    yield _plain_text(name)[:100], text


def _longest_of_each(sessions: Sequence[SessionRecord]) -> list[SessionRecord]:
    """A log of calls repeats a session's history in each of them, a little longer every time."""
    kept: list[SessionRecord] = []
    latest: dict[str, int] = {}
    for session in sessions:
        if session.id in latest:
            short, long = sorted([kept[latest[session.id]], session], key=lambda one: len(one.messages))
            if turns(long.messages[: len(short.messages)]) == turns(short.messages):
                columns = {
                    name: list(dict.fromkeys([*short.columns.get(name, ()), *long.columns.get(name, ())]))
                    for name in (*short.columns, *long.columns)
                }
                identifiers = list(dict.fromkeys([*long.identifiers, *short.identifiers]))
                kept[latest[session.id]] = replace(long, columns=columns, identifiers=identifiers)
                continue
        if session.id:
            latest[session.id] = len(kept)
        kept.append(session)
    return kept
