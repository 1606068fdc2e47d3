"""Holding one conversation with a chatbot, in a session of its own."""

import json
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial

import httpx2

from benchmark.providers import transport
from benchmark.providers.calls import (
    Busy,
    Provider,
    ProviderError,
    Rejected,
    Reply,
    Request,
    Session,
    Settings,
    Stopped,
    Turns,
    Unfinished,
    storable,
)
from benchmark.providers.chatbot import replies, templates
from benchmark.providers.chatbot.definition import History, Template
from benchmark.providers.chatbot.described import Chatbot
from benchmark.providers.chatbot.secrets import SHORTEST_KEY, secrets_of
from benchmark.providers.endings import Finish

LARGEST_REPLY = 64 * 1024**2  # bytes. A cumulative stream repeats the whole answer in every event.
LONGEST_ERROR = 5000  # characters that are searched for secrets, of which only the first few are kept
LONGEST_HOLD = 60  # seconds


@dataclass
class Traffic:
    """One request and what came back, as they were on the wire: with their secrets."""

    request: httpx2.Request
    session: Session
    response: httpx2.Response | None = None
    chunks: list[bytes] = field(default_factory=list)


class ChatbotClient(Provider):
    """Unless a request brings a session, each call opens a new one. So a retry never continues an old one.

    If `traffic` is a list, every request is added to it.
    """

    def __init__(
        self, chatbot: Chatbot, settings: Settings, *, timeout: float, per_minute: int | None = None
    ) -> None:
        super().__init__(settings, key="")
        self.definition, self._variables = chatbot.definition, chatbot.variables
        self.secrets = secrets_of(self.definition, self._variables)
        self.traffic: list[Traffic] | None = None
        self._timeout = min(timeout, self.definition.timeout)
        self.clients = transport.Clients(partial(httpx2.Client, timeout=transport.timeouts(self._timeout)))
        self._pace = _Pace(60 / per_minute if per_minute else 0)

    def requests_in(self, request: Request) -> int:
        return len(self._to_say(request)) + bool(self.definition.opening and not request.session)

    def _to_say(self, request: Request) -> list[str]:
        """The user's turns that are sent, each in a request of its own."""
        said = [text for role, text in request.messages if role == "user"]
        return said if self.definition.history is History.REPLAYED and not request.session else said[-1:]

    def send(self, request: Request) -> Reply:
        if request.session and request.session.expires < time.time():
            request = replace(request, session=None)
        if not (to_say := self._to_say(request)):
            raise Rejected("The conversation has no turn of the user's.")
        session = request.session or self._opened(request.messages)
        for text in to_say:
            is_sent_whole = self.definition.history is History.SENT
            conversation = request.messages if is_sent_whole else [*session.turns, ("user", text)]
            reply, session = self._answer(conversation, session)
        if not reply.text.strip() and not reply.reasoning:
            raise Unfinished("The chatbot's reply is empty.")
        sent = () if list(conversation) == list(request.messages) else conversation
        session = replace(session, expires=time.time() + 60 * self.definition.session.minutes)
        is_new = self.definition.has_sessions and not request.session
        return replace(reply, sent=sent, session=session, is_new_session=is_new)

    def _opened(self, conversation: Turns) -> Session:
        definition = self.definition
        system = [turn for turn in conversation if turn[0] in templates.SYSTEM_ROLES]
        session = Session(
            id=None if definition.session.is_named_by_server else str(uuid.uuid4()),
            turns=system if definition.takes_system_messages else (),
        )
        if not (opening := definition.opening):
            return session
        with self._response(opening, conversation, session) as (response, chunks):
            body, path = b"".join(chunks), definition.session.path
            in_body = replies.search(path, replies.parsed(body)) if path else None
            return self._as_named(session, response, in_body)

    def _answer(self, conversation: Turns, session: Session) -> tuple[Reply, Session]:
        with self._response(self.definition, conversation, session) as (response, chunks):
            reading = replies.read(self.definition, response, chunks)
            if self.definition.opening:  # an "id" in this reply would be that of the message
                session = replace(session, cookies=_cookies(session, response))
            else:
                session = self._as_named(session, response, reading.session)
        text = self.secrets.without_keys(storable(reading.text))
        reply = Reply(text, "stop", self.without_key(reading.version), input_tokens=None, output_tokens=None)
        reply = self.finished(reply, Finish.COMPLETE)
        return reply, replace(session, turns=[*conversation, ("assistant", reply.text)])

    def _as_named(self, session: Session, response: httpx2.Response, in_body: object) -> Session:
        """The latest name holds, since some servers give a new one with each reply."""
        source, cookies = self.definition.session, _cookies(session, response)
        given = response.headers.get(source.header) if source.header else cookies.get(source.cookie, in_body)
        name = given if isinstance(given, str | int) and given != "" else session.id
        if name is None:
            place = source.path or source.header or source.cookie
            raise Unfinished(f"The reply names no session at “{place}”.")
        return replace(session, id=name, cookies=cookies)

    @contextmanager
    def _response(
        self, template: Template, conversation: Turns, session: Session
    ) -> Iterator[tuple[httpx2.Response, Iterator[bytes]]]:
        """A good response, with its body to be read. Whatever goes wrong leaves here without secrets."""
        try:
            traffic = Traffic(self._request(template, conversation, session), session)
            if self.traffic is not None:
                self.traffic.append(traffic)
            self._pace.wait()
            deadline = time.monotonic() + self._timeout
            with closing(self.client.send(traffic.request, stream=True)) as response:
                traffic.response, chunks = response, self._chunks(response, traffic, deadline)
                if not response.is_success:
                    is_midway = any(role == "assistant" for role, _ in session.turns)
                    raise self._refusal(response, b"".join(chunks), is_midway=is_midway)
                yield response, chunks
        except (ProviderError, replies.ErrorInReply, httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise self._without_secrets(self._as_provider_error(error), session) from None

    def _request(self, template: Template, conversation: Turns, session: Session) -> httpx2.Request:
        values = templates.values_for(self.definition, self._variables, conversation, session.id)
        self.client.cookies.clear()  # this thread's client has served other sessions
        request: httpx2.Request = self.client.build_request(
            **templates.request_arguments(template, self._variables, values)
        )
        if session.cookies:
            given = [f"{name}={value}" for name, value in session.cookies.items()]
            request.headers["Cookie"] = "; ".join([*request.headers.get_list("Cookie"), *given])
        return request

    def _chunks(self, response: httpx2.Response, traffic: Traffic, deadline: float) -> Iterator[bytes]:
        """httpx2's own time-out is for silence, and would let a trickle go on for ever."""
        size = 0
        for chunk in response.iter_bytes():
            size += len(chunk)
            if size > LARGEST_REPLY:
                raise Unfinished(f"The reply is larger than {LARGEST_REPLY // 1024**2} MB.")
            if time.monotonic() > deadline:
                raise transport.too_slow()
            if self.traffic is not None:
                traffic.chunks.append(chunk)
            yield chunk

    def _refusal(self, response: httpx2.Response, content: bytes, *, is_midway: bool) -> ProviderError:
        status = response.status_code
        if 300 <= status < 400:
            return Stopped(
                f"The chatbot answered with a redirect (HTTP {status}), which is not followed. Give the"
                " address that it leads to."
            )
        if status in (404, 410) and is_midway:
            return Busy(f"The chatbot no longer knows the session (HTTP {status}).")
        body: object = content.decode(errors="replace")
        with suppress(ValueError, RecursionError):
            body = json.loads(content)
        error = self.error_for(status, body, response.headers)
        if isinstance(error, Busy) and error.affects_all:
            self._pace.hold(min(error.wait or 0, LONGEST_HOLD))
        return error

    def _as_provider_error(self, error: Exception) -> ProviderError:
        if isinstance(error, ProviderError):
            return error
        if isinstance(error, replies.ErrorInReply):
            return self.error_within(error.error)
        if isinstance(error, httpx2.InvalidURL):
            return Rejected("With the message in it, the address is too long or cannot be used.")
        if isinstance(error, httpx2.TimeoutException):
            return transport.too_slow()
        if isinstance(error, httpx2.RemoteProtocolError | httpx2.ReadError):
            return Busy("The chatbot broke off its reply.", may_be_billed=True)
        return transport.unreachable(error, self)

    def _without_secrets(self, error: ProviderError, session: Session) -> ProviderError:
        """A session's name or cookie may be all that it takes to read that conversation."""
        message = storable(self.secrets.including(credentials_of(session)).masked(str(error)[:LONGEST_ERROR]))
        return replace(error, message=message) if isinstance(error, Busy) else type(error)(message)

    def without_key(self, text: str) -> str:
        return super().without_key(self.secrets.masked(text[:LONGEST_ERROR]))


def credentials_of(session: Session) -> list[str]:
    given = [str(session.id or ""), *session.cookies.values()]
    return [text for text in given if len(text) >= SHORTEST_KEY]


def _cookies(session: Session, response: httpx2.Response) -> Mapping[str, str]:
    return {**session.cookies, **{cookie.name: cookie.value or "" for cookie in response.cookies.jar}}


class _Pace:
    """The ledger says when a call may start. This holds back the later requests of calls under way."""

    def __init__(self, interval: float) -> None:
        self._interval, self._next = interval, 0.0
        self._lock = threading.Lock()

    def wait(self) -> None:
        with self._lock:
            start = max(self._next, time.monotonic())
            self._next = start + self._interval
        time.sleep(max(0, start - time.monotonic()))

    def hold(self, seconds: float) -> None:
        with self._lock:
            self._next = max(self._next, time.monotonic() + seconds)
