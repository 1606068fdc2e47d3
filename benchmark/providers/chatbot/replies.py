"""Reading one HTTP reply, whole or streamed. Its errors may quote secrets, which `client` masks."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import httpx2
import jmespath

from benchmark.providers.calls import Busy, Unfinished
from benchmark.providers.chatbot.definition import Definition

_STREAM_TYPES = {
    "text/event-stream": "sse",
    "application/x-ndjson": "ndjson",
    "application/ndjson": "ndjson",
    "application/jsonl": "ndjson",
    "application/x-jsonlines": "ndjson",
}


@dataclass(eq=False)
class ErrorInReply(Exception):
    """The status was good, but the reply holds this `error`."""

    error: object


@dataclass
class Reading:
    text: str = ""
    session: Any = None
    version: str = ""


def read(definition: Definition, response: httpx2.Response, chunks: Iterable[bytes]) -> Reading:
    """`chunks` are the response's body."""
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    stream = definition.stream.format or _STREAM_TYPES.get(media_type)
    if stream == "sse":
        return _read_stream(definition, _server_sent_events(response, chunks))
    if stream == "ndjson":
        return _read_stream(definition, _lines(chunks))
    body = b"".join(chunks)
    if definition.plain_text:
        return Reading(body.decode(response.encoding or "utf-8", "replace"))
    document = parsed(body)
    reading = Reading()
    _note(definition, document, reading)
    text = _words(search(definition.reply, document), between="\n\n")
    if text is None:
        raise Unfinished(f"The reply has no text at “{definition.reply}”. {_outline(document)}")
    reading.text = text
    return reading


def parsed(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise Busy(
            "The chatbot's reply is not JSON. Check the address, and whether the file needs plain_text or"
            " stream.format."
        ) from None


def search(expression: str, document: Any) -> Any:
    if not expression:
        return None
    try:
        return jmespath.search(expression, document)
    except (ValueError, TypeError):  # a function or a comparison was given a value of another type
        return None


def _note(definition: Definition, document: Any, reading: Reading) -> None:
    """Take from a reply, or from one event of it, all but its words."""
    if error := search(definition.error, document):
        raise ErrorInReply(document if error is True else error)
    if (session := search(definition.session.path, document)) not in (None, ""):
        reading.session = session
    if isinstance(version := search(definition.version, document), str | int | float):
        reading.version = str(version)


def _words(found: object, *, between: str) -> str | None:
    """A chatbot may answer in several bubbles."""
    if isinstance(found, list) and found and all(isinstance(part, str) for part in found):
        return between.join(found)
    return found if isinstance(found, str) else None


def _outline(document: object) -> str:
    if isinstance(document, dict):
        return f"Its fields are: {', '.join(list(document)[:12]) or 'none'}."
    return f"It is a list of {len(document)}." if isinstance(document, list) else "It has no fields."


def _server_sent_events(response: httpx2.Response, chunks: Iterable[bytes]) -> Iterator[tuple[str, str]]:
    # Many servers leave out the blank line after their last event, and some the Content-Type.
    ended = chain(chunks, [b"\n\n"])
    typed = httpx2.Response(
        200, headers={"content-type": "text/event-stream"}, content=ended, request=response.request
    )
    return ((event.event, event.data) for event in httpx2.EventSource(typed))


def _lines(chunks: Iterable[bytes]) -> Iterator[tuple[str, str]]:
    """Not httpx2's `iter_lines`, which also breaks at characters that a JSON string may hold."""
    begun: list[bytes] = []
    for chunk in chain(chunks, [b"\n"]):
        *whole, rest = chunk.split(b"\n")
        for line in whole:
            yield "message", b"".join([*begun, line]).decode(errors="replace").strip()
            begun = []
        begun.append(rest)


def _read_stream(definition: Definition, events: Iterable[tuple[str, str]]) -> Reading:
    """`events` are names with their data. Only the stream's own end mark shows that the reply is whole."""
    stream, reading, pieces, is_done = definition.stream, Reading(), list[str](), False
    for name, data in events:
        if stream.done_data and data.strip() == stream.done_data:
            is_done = True
            break
        document, is_json = None, False
        with suppress(ValueError, RecursionError):
            document, is_json = json.loads(data), True
        if name == "error":
            raise ErrorInReply(document or data)
        is_done = name == stream.done_event
        if definition.plain_text:
            piece = data if name == (stream.event or "message") else None
        elif is_json:
            _note(definition, document, reading)
            piece = _words(search(definition.reply, document), between="")
            piece = piece if stream.event in ("", name) else None
            is_done = is_done or bool(search(stream.done, document))
        elif data.strip() and name == (stream.event or "message"):
            raise Busy("The stream has an event that is not JSON, so part of the reply may be lost.")
        else:
            piece = None  # such as a ping
        if piece and stream.cumulative:
            pieces = [piece]
        elif piece is not None:
            pieces.append(piece)
        if is_done:
            break
    if not (is_done or stream.done_on_close):
        raise Busy(
            "The stream broke off before its end mark. If the chatbot marks the end in another way, say how"
            " under [stream].",
            may_be_billed=True,
        )
    if not pieces:
        raise Unfinished(f"No event of the stream has text at “{definition.reply or stream.event}”.")
    reading.text = "".join(pieces)
    return reading
