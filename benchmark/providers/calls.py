"""What a call to a model takes and gives, and the ways in which it fails."""

import email.utils
import json
import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

from benchmark import reasoning
from benchmark.formats.fields import UNSTORABLE
from benchmark.formats.records import Json
from benchmark.providers.endings import Finish, is_filter_error

TIMEOUT = 600
LONGEST_STRING = 1000  # characters in a field of a reply, from a server that is not a maker's own
_OUT_OF_CREDIT = re.compile(
    r"insufficient_quota|billing_(error|hard_limit)|credit balance is too low", re.IGNORECASE
)
_NOT_TAKEN = re.compile(
    r"unsupported|not support|unknown|unrecogni[sz]ed|not (permitted|allowed)|deprecated|unavailable",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Settings:
    model: str
    max_tokens: int
    temperature: float | None = None
    reasoning_effort: str = ""


Turns = Sequence[tuple[str, str]]  # each is a role and a text


@dataclass(frozen=True)
class Session:
    """A conversation that a chatbot is holding: its `id` and `cookies`, and the `turns` that it has had.

    After `expires`, a Unix time, the chatbot may have forgotten it.
    """

    id: str | int | None = None
    cookies: Mapping[str, str] = field(default_factory=dict)
    turns: Turns = ()
    expires: float = math.inf


@dataclass(frozen=True)
class Request:
    """`messages` are (role, text). The first `shared` characters of the last one recur in other requests.

    With a `session`, a chatbot carries on in it. Without one, it opens a new one.
    """

    messages: Turns
    schema: Json | None = None
    shared: int = 0
    session: Session | None = None

    @cached_property
    def size(self) -> int:
        """In bytes, with an allowance for framing. No tokenizer makes more tokens than that."""
        return sum(len(text.encode()) + 16 for _, text in self.messages) + (400 if self.schema else 16)


@dataclass(frozen=True)
class Reply:
    """`text` is what a user would read, without the model's `reasoning`.

    `stop` is the provider's own word. Token counts are `None` where it gave none. `sent` is the
    conversation that a chatbot answered, if it could not be given the request's own.
    """

    text: str
    stop: str
    model: str
    input_tokens: int | None
    output_tokens: int | None
    is_cut_off: bool = False
    is_refusal: bool = False
    reasoning: str = ""
    sent: Turns = ()
    session: Session | None = None
    is_new_session: bool = False


class ProviderError(Exception):
    """Its text never holds the key. A `reply` that came with it is no result, but has to be paid for."""

    reply: Reply | None = None


@dataclass(eq=False)
class Busy(ProviderError):
    """Worth trying again. If it `affects_all`, every call to the endpoint should wait."""

    message: str
    wait: float | None = None
    affects_all: bool = False
    is_limit: bool = False
    may_be_billed: bool = False

    def __str__(self) -> str:
        return self.message


class Rejected(ProviderError):
    """This request will never be taken. Others may be."""


class Filtered(Rejected):
    """A content filter blocked the request or the reply. A model's own refusal is a `Reply`."""


class Unfinished(ProviderError):
    """The reply ended in a way that is not known to be complete."""


class Stopped(ProviderError):
    """No request will be taken until someone does something."""


Outcome = Reply | ProviderError


def storable(text: object) -> str:
    return UNSTORABLE.sub("\ufffd", text) if isinstance(text, str) else ""


def tokens(*counts: object) -> int | None:
    known = [count for count in counts if isinstance(count, int) and 0 <= count < 10**9]
    return sum(known) if known else None


def text_in(parts: object) -> str:
    """Reasoning comes as a text, or as a list of parts that each have one."""
    if isinstance(parts, list):
        return reasoning.joined(*(storable(part.get("text")) for part in parts if isinstance(part, dict)))
    return storable(parts)


def retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            if math.isfinite(wait := float(headers.get(name, "")) * unit) and wait >= 0:
                return wait
        except ValueError:
            continue
    date = email.utils.parsedate_tz(headers.get("retry-after", ""))
    return max(0, email.utils.mktime_tz(date) - time.time()) if date else None


class Provider:
    """One model at one endpoint. It is safe to share between threads, and never retries a failure itself.

    An option that the model refuses is left out from then on, and noted in `left_out`.
    """

    path: ClassVar[str]
    optional: ClassVar[Mapping[str, str]]  # a field of the body, and how an error would name it
    clients: Any

    def __init__(self, settings: Settings, key: str) -> None:
        self.settings, self._key = settings, key
        self.left_out: set[str] = set()
        self._omits_opening_tag = False

    @property
    def client(self) -> Any:
        return self.clients.mine()

    def close(self) -> None:
        self.clients.close()

    def requests_in(self, request: Request) -> int:
        """How many HTTP requests the call takes, for a limit on their rate."""
        return 1

    def full_body(self, request: Request) -> Json:
        raise NotImplementedError

    def read(self, body: Json) -> Reply:
        """It ends by calling `finished`."""
        raise NotImplementedError

    def translating_errors(self) -> AbstractContextManager[None]:
        raise NotImplementedError

    def submit_batch(self, requests: Mapping[str, Request]) -> str:
        """Return the batch's id. Keys are at most 64 letters, digits and hyphens."""
        raise NotImplementedError

    def batch_results(self, batch: str) -> Iterator[tuple[str, Outcome]] | None:
        """`None` until it has ended. Then results come in any order, and some may be missing."""
        raise NotImplementedError

    def cancel_batch(self, batch: str) -> None:
        raise NotImplementedError

    def forget_batch(self, batch: str) -> None:
        """Delete what the provider keeps of it."""
        raise NotImplementedError

    def body(self, request: Request) -> Json:
        return {
            name: value
            for name, value in self.full_body(request).items()
            if value is not None and name not in self.left_out
        }

    def send(self, request: Request) -> Reply:
        import httpx2

        body = self.body(request)
        try:
            # The SDKs' typed methods cost more CPU, and refuse options that some models still take.
            with self.translating_errors():
                response = self.client.post(self.path, body=body, cast_to=httpx2.Response)
        except Filtered:
            raise
        except Rejected as error:
            named = (
                name for name, words in self.optional.items() if name in body and re.search(words, str(error))
            )
            if not _NOT_TAKEN.search(str(error)) or (refused := next(named, None)) is None:
                raise
            self.left_out.add(refused)
            return self.send(request)
        try:
            return self.checked(response.json())
        except ValueError:
            raise Busy("The server's reply is not JSON. Check that the address is that of the API.") from None

    def checked(self, body: Any) -> Reply:
        """Some gateways put an error in a reply with the status 200."""
        if isinstance(body, dict) and (error := body.get("error")):
            raise self.error_within(error)
        try:
            return self.read(body)
        except (AttributeError, LookupError, TypeError):
            raise Busy("The server's reply is not in this provider's format.") from None

    def finished(self, reply: Reply, finish: Finish) -> Reply:
        """Raises unless the reply is whole, or was cut off only by its length."""
        ending = f"“{self.without_key(reply.stop)[:60]}”" if reply.stop else "no reason given"
        error: ProviderError
        if finish is Finish.FILTERED:
            error = Filtered(f"The reply was stopped with {ending}.")
        elif finish is Finish.FAILED:
            error = Busy(f"The server broke off its reply with {ending}.")
        elif finish is Finish.UNKNOWN:
            error = Unfinished(f"It stopped with {ending}, so it is not known to be complete.")
        else:
            return self._without_reasoning(
                replace(reply, is_cut_off=finish is Finish.CUT_OFF, is_refusal=finish is Finish.REFUSAL)
            )
        error.reply = reply
        raise error

    def _without_reasoning(self, reply: Reply) -> Reply:
        if reply.reasoning and reply.text.strip() == reply.reasoning.strip():
            return replace(reply, text="")  # a server that found no answer gave the reasoning twice
        if reasoning.omits_opening_tag(reply.text):
            self._omits_opening_tag = True
        answer, thoughts = reasoning.split(reply.text)
        if reply.is_cut_off and self._omits_opening_tag and answer == reply.text:
            # This model's replies begin inside its reasoning, and this one never reached the closing tag.
            answer, thoughts = "", reply.text
        return replace(reply, text=answer, reasoning=reasoning.joined(reply.reasoning, thoughts))

    def error_within(self, error: object) -> ProviderError:
        """For an error that is part of a reply, and has no status of its own."""
        code = error.get("code") if isinstance(error, dict) else None
        return self.error_for(code if isinstance(code, int) else 500, {"error": error}, {})

    def error_for(self, status: int, body: object, headers: Mapping[str, str]) -> ProviderError:
        inner = body.get("error", body) if isinstance(body, dict) else body
        said = inner.get("message") if isinstance(inner, dict) else inner
        whole = json.dumps(body, default=str)
        detail = f"HTTP {status}: {self.without_key(said if isinstance(said, str) else whole)}"
        if status == 401:  # its text can quote part of the key
            return Stopped("The provider did not accept the key (HTTP 401). Check it, and resume.")
        # Gateways pass a filter's block on under many statuses. Those above 500 are always outages.
        if status <= 500 and (is_filter_error(body) or (status == 403 and "moderation" in whole)):
            return Filtered(detail)
        if status == 402 or _OUT_OF_CREDIT.search(whole):
            return Stopped(f"The account's quota or credit is used up. {detail}")
        if status == 404:
            return Stopped(f"The provider does not know this model or this address. {detail}")
        if status < 400 or status in (403, 405, 407):
            return Stopped(f"The provider does not allow this. {detail}")
        if status in (408, 409, 429) or status >= 500:
            return Busy(
                detail, retry_after(headers), affects_all=status in (429, 503, 529), is_limit=status == 429
            )
        return Rejected(detail)

    def without_key(self, text: str) -> str:
        return " ".join(storable(text.replace(self._key, "[key]") if len(self._key) > 7 else text).split())[
            :500
        ]
