"""A chatbot file, read and checked. No message here quotes a value, since any of them could be a key."""

import difflib
import json
import re
import tomllib
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

import jmespath
from jmespath.exceptions import JMESPathError, JMESPathTypeError
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    model_validator,
)

from benchmark.formats.records import FormatError
from benchmark.providers.calls import TIMEOUT
from benchmark.providers.chatbot.placeholders import placeholders_in, variables_in

LONGEST_FILE = 100_000  # characters
FORM = "application/x-www-form-urlencoded"
_ORIGIN = re.compile(r"(https?://|(?=\$\{))(?:[^/?#]*@)?([^/?#\s]+)(?=[/?#]|$)", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_IN_ANY_REQUEST = {"session", "system", "request", "null"}
_OF_THE_CONVERSATION = {"message", "messages", "history"}


class History(StrEnum):
    """How a chatbot learns what came before the user's last turn."""

    SENT = "sent"  # every request carries the conversation
    REPLAYED = "replayed"  # it keeps its own, and is sent the user's turns one by one
    LAST_ONLY = "last_only"  # it is sent only the last


def _address(url: str) -> str:
    origin = _ORIGIN.match(url)
    if not origin or not url.isprintable():
        raise ValueError("write it like https://host/path")
    if len(origin[2]) > 300:
        raise ValueError("the host's name is too long")
    if placeholders_in(origin[0]):
        raise ValueError("a placeholder may be in the path or the query, but not in the host")
    return url


def _expression(text: str) -> str:
    try:
        jmespath.search(text or "@", {})  # compiling alone would not find a misspelt function
    except (JMESPathTypeError, TypeError):
        pass  # only for want of a real reply
    except JMESPathError:
        raise ValueError(
            "this is not JMESPath. Write it like choices[0].text, with double quotes around a name that has"
            " a hyphen"
        ) from None
    return text


def _headers(headers: dict[str, str]) -> dict[str, str]:
    if not all(_HEADER_NAME.fullmatch(name) for name in headers):
        raise ValueError("a header's name has no spaces or colons")
    if {name.lower() for name in headers} & {"content-length", "transfer-encoding"}:
        raise ValueError("leave out Content-Length and Transfer-Encoding, which depend on the message")
    if unsendable := [name for name, text in headers.items() if not (text.isascii() and text.isprintable())]:
        raise ValueError(f"{unsendable[0]} holds a character that a header cannot")
    return headers


Expression = Annotated[str, AfterValidator(_expression)]
Method = Annotated[
    Literal["GET", "POST", "PUT", "PATCH"], BeforeValidator(lambda method: str(method).upper())
]


class Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, hide_input_in_errors=True
    )

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                near = difflib.get_close_matches(key, cls.model_fields, n=1)
                hint = f"Did you mean {near[0]}?" if near else f"There are: {', '.join(cls.model_fields)}"
                raise ValueError(f"there is no setting “{key[:30]}”. {hint}")
        return given


class Template(Table):
    """One HTTP request, before it is filled in."""

    url: Annotated[str, AfterValidator(_address)]
    method: Method = "POST"
    headers: Annotated[dict[str, str], AfterValidator(_headers)] = {}
    body: JsonValue = None

    @property
    def parts(self) -> list[JsonValue]:
        return [self.url, dict(self.headers), self.body]

    @property
    def origin(self) -> str:
        """As written, and with no password, path or query, any of which could be a key."""
        found = _ORIGIN.match(self.url)
        assert found
        return found[1] + found[2]

    @property
    def content_type(self) -> str:
        given = (text for name, text in self.headers.items() if name.lower() == "content-type")
        return next(given, "application/json").partition(";")[0].strip().lower()

    @model_validator(mode="after")
    def _body_can_be_encoded(self) -> Self:
        if isinstance(self.body, str) and self.content_type != "text/plain":
            raise ValueError(
                "write the body as a [body] table, so that a user's text is encoded safely. A string needs"
                " the header Content-Type = “text/plain”"
            )
        if self.content_type == FORM and not isinstance(self.body, dict):
            raise ValueError("a form needs a [body] table")
        try:
            json.dumps(self.body, allow_nan=False)
        except ValueError:
            raise ValueError("JSON has no inf or nan") from None
        return self


class Sessions(Table):
    """Where the server names a session, if it does, and the request that opens one, if any."""

    path: Expression = ""
    header: str = ""
    cookie: str = ""
    open: Template | None = None
    earlier_turns: Literal["replay", "drop"] = "replay"
    minutes: float = Field(60, gt=0, le=10**6)  # for which the server keeps one that is not used

    @property
    def is_named_by_server(self) -> bool:
        return bool(self.path or self.header or self.cookie)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(map(bool, (self.path, self.header, self.cookie))) > 1:
            raise ValueError("give only one of path, header and cookie")
        return self


class Stream(Table):
    """With no `format`, the reply's Content-Type says whether it is a stream."""

    format: Literal["sse", "ndjson"] | None = None
    cumulative: bool = False
    event: str = ""
    done: Expression = ""
    done_event: str = ""
    done_data: str = "[DONE]"
    done_on_close: bool = False


class Definition(Template):
    """The request that carries a message, and how to read its reply."""

    reply: Expression = ""
    plain_text: bool = False
    error: Expression = "error"
    version: Expression = ""
    timeout: float = Field(TIMEOUT, gt=0, le=TIMEOUT)
    turn: JsonValue = {"role": "{{role}}", "content": "{{content}}"}
    roles: dict[Literal["system", "developer", "user", "assistant"], str] = {}
    session: Sessions = Sessions()
    stream: Stream = Stream()

    @property
    def opening(self) -> Template | None:
        """The message's headers go with it, unless it has its own or goes to another host."""
        opening = self.session.open
        if opening and "headers" not in opening.model_fields_set and opening.origin == self.origin:
            shared = {name: text for name, text in self.headers.items() if name.lower() != "content-type"}
            return opening.model_copy(update={"headers": shared})
        return opening

    @property
    def templates(self) -> list[Template]:
        return [self, self.session.open] if self.session.open else [self]

    @property
    def placeholders(self) -> set[str]:
        return placeholders_in([template.parts for template in self.templates])

    @property
    def variables(self) -> set[str]:
        return variables_in([self.turn, *(template.parts for template in self.templates)])

    @property
    def has_sessions(self) -> bool:
        return bool("session" in self.placeholders or self.session.cookie or self.session.open)

    @property
    def history(self) -> History:
        if self.placeholders & {"messages", "history"}:
            return History.SENT
        is_replayed = self.has_sessions and self.session.earlier_turns == "replay"
        return History.REPLAYED if is_replayed else History.LAST_ONLY

    @property
    def takes_system_messages(self) -> bool:
        return self.history is History.SENT or "system" in self.placeholders

    @model_validator(mode="after")
    def _can_hold_a_conversation(self) -> Self:
        if bool(self.reply) == self.plain_text:
            raise ValueError(
                "give reply, the JMESPath of the chatbot's words, above the first [table]. If its replies are"
                " not JSON, give plain_text = true instead"
            )
        opening = self.session.open.parts if self.session.open else []
        for place, value, allowed in (
            ("the request", self.parts, _IN_ANY_REQUEST | _OF_THE_CONVERSATION),
            ("session.open", opening, _IN_ANY_REQUEST),
            ("turn", self.turn, {"role", "content", "null"}),
        ):
            if unknown := placeholders_in(value) - allowed:
                raise ValueError(
                    f"{place} cannot use {{{{{min(unknown)}}}}}. It can use: {', '.join(sorted(allowed))}"
                )
        if not placeholders_in(self.parts) & {"message", "messages"}:
            raise ValueError("the request has neither {{message}} nor {{messages}}, so it would say nothing")
        if "content" not in placeholders_in(self.turn):
            raise ValueError("turn has no {{content}}")
        if (self.session.path or self.session.header) and "session" not in placeholders_in(self.parts):
            raise ValueError("the session that the server names is never sent back. Add {{session}}")
        return self


def read_definition(text: str) -> Definition:
    """Raises `FormatError`."""
    if len(text) > LONGEST_FILE:
        raise FormatError(f"A chatbot file has at most {LONGEST_FILE:,} characters.")
    try:
        return Definition.model_validate(tomllib.loads(text.removeprefix("\ufeff")))
    except tomllib.TOMLDecodeError as error:
        raise FormatError(f"The chatbot file is not TOML: {error}.") from None
    except RecursionError:
        raise FormatError("The chatbot file is nested too deeply.") from None
    except ValidationError as error:
        raise FormatError(*(_problem(found["loc"], found["msg"]) for found in error.errors()[:5])) from None


def _problem(place: tuple[int | str, ...], message: str) -> str:
    where = f", {'.'.join(map(str, place[:3]))}" if place else ""
    message = message.removeprefix("Value error, ")
    return f"The chatbot file{where}: {message}{'' if message.endswith('?') else '.'}"
