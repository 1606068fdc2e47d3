"""Trying a chatbot out: a short conversation, and all that was sent and read, with its secrets masked."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import httpx2

from benchmark.providers.calls import ProviderError, Request, Session, Settings, storable
from benchmark.providers.chatbot.client import ChatbotClient, Traffic, credentials_of
from benchmark.providers.chatbot.described import Chatbot
from benchmark.providers.chatbot.secrets import MASK, Secrets, names_a_key

# The second reply shows whether the chatbot still has the first turn.
MESSAGES = ("Hello. My name is Sam.", "What did I say my name is?")
TIMEOUT = 60  # seconds for each request
LONGEST_SHOWN = 4000  # characters of a body
_ROUTINE_HEADERS = {"host", "accept-encoding", "connection", "content-length", "date", "server"}


@dataclass(frozen=True)
class Step:
    """One HTTP request. `read` is the chatbot's words, and is `None` if it opened a session or failed."""

    sent: str
    received: str
    read: str | None


@dataclass(frozen=True)
class Trial:
    """`problem` is empty if it worked."""

    steps: Sequence[Step]
    problem: str


def try_out(chatbot: Chatbot, messages: Sequence[str] = MESSAGES) -> Trial:
    """Say each message in turn, in one session, as a continued conversation would."""
    traffic: list[Traffic] = []
    conversation: list[tuple[str, str]] = []
    read: dict[int, str] = {}
    session: Session | None = None
    problem = ""
    with closing(ChatbotClient(chatbot, Settings(chatbot.model, 0), timeout=TIMEOUT)) as client:
        client.traffic = traffic
        try:
            for message in messages:
                conversation.append(("user", message))
                reply = client.send(Request(conversation, session=session))
                conversation.append(("assistant", reply.text))
                read[len(traffic) - 1], session = reply.text, reply.session
        except ProviderError as error:
            problem = str(error)
    secrets = client.secrets
    if chatbot.definition.opening:  # it may be a sign-in, and the session's name a token
        secrets = secrets.including(text for one in traffic for text in credentials_of(one.session))
    return Trial([_step(one, read.get(at), secrets) for at, one in enumerate(traffic)], problem)


def _step(traffic: Traffic, read: str | None, secrets: Secrets) -> Step:
    request, response, received = traffic.request, traffic.response, ""
    read = read and secrets.masked(read)
    if response is not None:
        # A stream could spell a secret out in pieces that are each too short to be recognised.
        body = MASK.encode() if MASK in (read or "") else b"".join(traffic.chunks)
        received = _shown(
            f"HTTP {response.status_code} {response.reason_phrase}", response.headers, body, secrets
        )
    return Step(
        _shown(f"{request.method} {request.url}", request.headers, request.content, secrets), received, read
    )


def _shown(first_line: str, headers: httpx2.Headers, content: bytes, secrets: Secrets) -> str:
    lines = [first_line]
    for name, value in ((name.decode("latin-1"), value.decode("latin-1")) for name, value in headers.raw):
        if name.lower() not in _ROUTINE_HEADERS:
            lines.append(f"{name}: {MASK if names_a_key(name) else value}")
    # Masked before it is shortened, so that no secret is cut in two. A stream's end mark is at its end.
    body = content.decode(errors="replace").strip()
    if len(body) > 4 * LONGEST_SHOWN:
        body = body[: 2 * LONGEST_SHOWN] + body[-2 * LONGEST_SHOWN :]
    body = secrets.masked(body)
    if len(body) > LONGEST_SHOWN:
        body = f"{body[: LONGEST_SHOWN // 2]}\n…\n{body[-LONGEST_SHOWN // 2 :]}"
    head = secrets.masked("\n".join(lines))
    return storable(f"{head}\n\n{body}".strip())
