"""A conversation as a person pastes it: one message, a transcript, or a list of messages."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from benchmark.formats import literals
from benchmark.formats.fields import Field
from benchmark.formats.records import FormatError, Json
from benchmark.formats.speakers import CHAT_WORDS, HELPERS, SPEAKERS, Speakers, ask_about
from benchmark.formats.tabular.tables import TEXT, plain

_TIME = r"[\[(]?(?:[\d./-]{6,10},?[ T])?\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?[\])]?"
_NAME = r"[^\W\d_][\w.'’-]{0,19}(?: [\w.'’-]{1,19}){0,2}"
_LABEL = re.compile(
    rf"^[ \t]*(?:{_TIME}[ \t-]{{1,3}})?(?P<style>(?P<bold>\*\*)|(?P<bracket>\[))?(?P<name>{_NAME})"
    rf"(?: ?{_TIME}| ?(?P<aside>\([^()\n]{{1,40}}\)))?"
    r"(?(bold)(?:\*\*:|:\*\*)|(?(bracket)\]:?|[ \t\xa0]*[:：](?!//|(?<=\d:)\d\d)))",
    re.MULTILINE,
)
_KNOWN = "|".join([*SPEAKERS, *HELPERS])
_INSIDE_A_LINE = re.compile(rf"(?<!\S)(?P<name>{_KNOWN}):(?=\s)", re.IGNORECASE)
_MARKED_OTHERWISE = re.compile(
    rf"(?im)(?:\b|\\n)({_KNOWN})(?:(?: ?\d+)?[\"'*]{{0,2}} ?:|\|?>|\])"
    rf"|^[#>*\- ]{{0,6}}({_KNOWN})(?:\**$| [-–—] )"
)
_HEADINGS = re.compile(r"(?i)(note|example|tip|step|option|source|ps|p\.s\.|edit|update|day|week)( \d+)?")
_LIST = re.compile(r"\[\s*\{|\{\s*[\"']messages[\"']")
_LIST_OF_TEXTS = re.compile(r"(?s)\[\s*[\[(]?[\"'].*[\"'][\])]?\s*\]")
_ROLE_KEYS = ("role", "speaker", "from", "sender", "author", "type")
_TEXT_KEYS = ("content", "text", "value", "message", "utterance")
_WRITTEN_HERE = ("User", "Assistant", "System", "Developer")


@dataclass(frozen=True)
class _Label:
    """An `aside` is what stands in brackets after the name, as in "Client (crying):"."""

    name: str
    start: int
    end: int
    style: str = ""
    aside: str = ""
    is_bare: bool = True  # it has no time or aside beside it


def read_conversation(text: str, place: str) -> list[Json]:
    """Raises `FormatError`, naming `place`."""
    return read_messages(text, place, Speakers()).conversation()


def read_messages(text: str, place: str, speakers: Speakers) -> Field:
    """The turns, whoever has the last one."""
    turns = listed_or_labelled(text, place, speakers)
    Field({"messages": turns}, place).check_storable()
    return Field(_in_the_usual_words(turns, place, speakers), place)


def listed_or_labelled(text: str, place: str, speakers: Speakers) -> object:
    """The turns as they are written, with no check of their fields."""
    text = text.replace("\r\n", "\n").strip()
    return _listed(text, place) if _LIST.match(text) else _labelled(text, place, speakers)


def write_conversation(messages: Sequence[Json]) -> str:
    """The plainest form that reads back as the same messages, in an exported table or anywhere else."""
    transcript = "\n\n".join(f"{m['role'].capitalize()}: {m['content']}" for m in messages)
    for text in (messages[-1]["content"], transcript) if len(messages) == 1 else (transcript,):
        with suppress(FormatError):
            readers = (Speakers(), Speakers(is_export=True))
            if all(read_messages(text, "", r).value == list(messages) and not r.notices for r in readers):
                return str(text)
    return json.dumps(list(messages), ensure_ascii=False)


def _listed(text: str, place: str) -> object:
    try:
        value = literals.parse(text)
    except ValueError:
        raise FormatError(f"{place}: this starts like a list of messages, but is not valid JSON.") from None
    return value["messages"] if isinstance(value, dict) else value


def _in_the_usual_words(turns: Any, place: str, speakers: Speakers) -> Any:
    """{"from": "gpt", "value": …} is {"role": "assistant", "content": …}."""
    if not (isinstance(turns, list) and all(isinstance(turn, dict) for turn in turns)):
        return turns
    turns = [_renamed(_renamed(turn, _ROLE_KEYS), _TEXT_KEYS) for turn in turns]
    labels = [turn["role"] for turn in turns if isinstance(turn.get("role"), str)]
    roles = {label: role for label, role in speakers.roles(labels).items() if role != TEXT}
    if unknown := [label for label in labels if label not in roles]:
        ask_about(unknown, place, may_be_text=False)
    for label in roles:
        speakers.took(label)
    return [turn | {"role": roles[turn["role"]]} if turn.get("role") in labels else turn for turn in turns]


def _renamed(turn: Json, keys: Sequence[str]) -> Json:
    found = next((key for key in keys if key in turn), keys[0])
    return {keys[0] if key == found else key: value for key, value in turn.items()}


def _labelled(text: str, place: str, speakers: Speakers) -> list[Json]:
    labels = [
        _Label(found["name"], *found.span(), found["style"] or "", found["aside"] or "", _is_bare(found))
        for found in _LABEL.finditer(text)
    ]
    roles = speakers.roles(label.name for label in labels)
    exported = known = _as_written_here(labels) if speakers.is_export else None
    if known is None:
        known = [label for label in labels if roles.get(label.name, TEXT) != TEXT]
        if doubtful := _doubtful(text, labels, roles, speakers):
            ask_about(doubtful, place, may_be_text=True)
        if len(known) < 2 and (inside := _on_one_line(text, speakers)):
            known, roles = inside, speakers.roles(label.name for label in inside)
            speakers.warn("Conversations on one line, which were split at their speakers", place)
    if not _is_a_transcript(known, roles, speakers):
        known = []
    if len(known) < 2 and _may_hold_speakers(text, labels, roles):
        speakers.warn("Texts that may be several speakers' words, and were read as one message", place)
    elif not known and literals.looks_like_one(text):
        speakers.warn("Messages that look like JSON, and were read with its brackets and quotes", place)
    if not known:
        return [{"role": "user", "content": text}]
    if known[0].start:
        if not labels[0].start and labels[0].name not in roles:
            ask_about([labels[0].name], place, may_be_text=False)
        Field(text, place).refuse(
            'there is text before the first speaker. Start it with "User:" or "System:".'
        )
    turns = []
    for label, end in zip(known, [*(label.start for label in known[1:]), len(text)], strict=True):
        speakers.took(label.name)
        turns.append({"role": roles[label.name], "content": f"{label.aside}{text[label.end : end]}".strip()})
    if exported is None and len(turns) > 1 and _may_hide_a_turn(turns, roles):
        speakers.warn("Conversations in which one turn may hold another speaker's words too", place)
    return turns


def _is_bare(label: re.Match[str]) -> bool:
    return label[0].strip(" \t\xa0*[]:：") == label["name"]


def _as_written_here(labels: Sequence[_Label]) -> list[_Label] | None:
    """The speakers of an exported conversation, or `None` if someone has typed another in its place."""
    labels = [label for label in labels if label.is_bare]  # an export may have the others in its text
    ours = [label for label in labels if label.name in _WRITTEN_HERE and not label.style]
    takes_turns = all(one.name != other.name for one, other in pairwise(ours))
    is_typed = any(plain(label.name) in (*CHAT_WORDS, "patient", "client") for label in {*labels} - {*ours})
    return ours if takes_turns and not is_typed else None


def _is_a_transcript(known: Sequence[_Label], roles: Mapping[str, str], speakers: Speakers) -> bool:
    """A note may have a line "Patient: 70, retired", which is part of what was written."""
    if any(
        plain(label.name) in CHAT_WORDS or speakers.meanings.of(label.name, roles.values()) for label in known
    ):
        return True
    return len(known) > 1 and (not known[0].start or len({roles[label.name] for label in known}) > 1)


def _doubtful(text: str, labels: Sequence[_Label], roles: Mapping[str, str], speakers: Speakers) -> list[str]:
    """The labels to ask about, since one of them may start another speaker's words."""
    if len(labels) < 2 or labels[0].start:
        return []
    first = labels[0]
    # A transcript marks all its speakers alike, so "**Warning:**" in a plain one is part of a message.
    labels = [
        label
        for label in labels
        if roles.get(label.name) != TEXT
        and (label.name in roles or (label.style == first.style and not _HEADINGS.fullmatch(label.name)))
    ]
    counts = Counter(plain(label.name) for label in labels)
    known = [label for label in labels if label.name in roles]
    # Whoever opens a dialogue of several turns speaks again. A form or a piece of code has many labels.
    if not known and len(counts) > 2 and counts[plain(first.name)] < 2:
        return []
    unknown = [label for label in labels if label.name not in roles]
    is_two_sided = {"user", "assistant"} <= {roles[label.name] for label in known}
    in_gaps = _between_turns_of_one_speaker(labels, roles)
    doubtful = [
        label.name
        for label in unknown
        if (counts[plain(label.name)] > 1 and len(counts) > 1)
        or (plain(label.name) in HELPERS and known)
        or label in in_gaps
        or (len(counts) == 2 and speakers.recurs(label.name, text))
    ]
    if not doubtful or is_two_sided:
        return doubtful
    # With one side unknown, any label may be that side, and "Patient:" may be in a transcript that is quoted.
    users = {plain(label.name) for label in known if roles[label.name] == "user"}
    quoted = [label for label in known if len(users) > 1 and plain(label.name) not in CHAT_WORDS]
    return [label.name for label in (*unknown, *quoted)]


def _between_turns_of_one_speaker(labels: Sequence[_Label], roles: Mapping[str, str]) -> set[_Label]:
    known = [(at, roles[label.name]) for at, label in enumerate(labels) if label.name in roles]
    gaps = (labels[start + 1 : end] for (start, one), (end, other) in pairwise(known) if one == other)
    return set().union(*gaps)


def _on_one_line(text: str, speakers: Speakers) -> list[_Label]:
    """The labels of two speakers who take turns in a text that has lost its line breaks."""
    if not _INSIDE_A_LINE.match(text):
        return []
    labels = [_Label(found["name"], *found.span()) for found in _INSIDE_A_LINE.finditer(text)]
    roles = speakers.roles(label.name for label in labels)
    if any(roles.get(label.name, TEXT) == TEXT for label in labels):
        return []
    sides = [roles[label.name] for label in labels if roles[label.name] != "system"]
    names = {label.name for label in labels if roles[label.name] != "system"}
    takes_turns = len(names) == 2 and all(one != other for one, other in pairwise(sides))
    is_clear = len(sides) > 2 or all(plain(name) in CHAT_WORDS for name in names)
    return labels if takes_turns and is_clear else []


def _may_hold_speakers(text: str, labels: Sequence[_Label], roles: Mapping[str, str]) -> bool:
    counts = Counter(
        label.name
        for label in labels
        if roles.get(label.name) != TEXT and not _HEADINGS.fullmatch(label.name)
    )
    if sum(count > 1 for count in counts.values()) > 1 or (len(counts) == 2 and not labels[0].start):
        return True
    return {"user", "assistant"} <= _sides_named(text, roles) or bool(_LIST_OF_TEXTS.fullmatch(text))


def _may_hide_a_turn(turns: Sequence[Json], roles: Mapping[str, str]) -> bool:
    """A label in a form that is not known leaves its words in the turn before."""
    said = [turn for turn in turns if turn["role"] in ("user", "assistant")]
    if any(one["role"] == other["role"] and "\n" in one["content"] for one, other in pairwise(said)):
        return True
    return any(_sides_named(turn["content"], roles) - {turn["role"], "system", "developer"} for turn in said)


def _sides_named(text: str, roles: Mapping[str, str]) -> set[str]:
    """The roles of the known speakers whose names are marked in any way, as in "### Bot" or "<user>"."""
    words = {plain(found[1] or found[2]) for found in _MARKED_OTHERWISE.finditer(text)}
    said_to_be_text = {plain(name) for name, role in roles.items() if role == TEXT} if words else set()
    return {SPEAKERS.get(word, "assistant") for word in words - said_to_be_text}
