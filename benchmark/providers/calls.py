"""What a call to a model takes and gives, and the ways in which it fails."""

import email.utils
import json
import math
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

from benchmark import reasoning
from benchmark.formats.fields import UNSTORABLE
from benchmark.formats.records import Json
from benchmark.providers import errors, options, truncation
from benchmark.providers.endings import Finish
from benchmark.providers.quotations import without_quotation

TIMEOUT = 600
LONGEST_STRING = 1000  # characters in a field of a reply, from a server that is not a maker's own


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

    def shared_and_rest(self) -> tuple[str, str] | None:
        """The last message in two, if it has a part to cache."""
        text = self.messages[-1][1]
        shared, rest = text[: self.shared], text[self.shared :]
        return (shared, rest) if shared.strip() and rest.strip() else None

    @cached_property
    def size(self) -> int:
        """In bytes, with an allowance for framing. No tokenizer makes more tokens than that."""
        return sum(len(text.encode()) + 16 for _, text in self.messages) + (400 if self.schema else 16)


@dataclass(frozen=True)
class Reply:
    """`text` is what a user would read, without the model's `reasoning`.

    `stop` is the provider's own word. Token counts are `None` where it gave none. `input_tokens` includes
    those read from a cache and written to one, and `output_tokens` includes reasoning. `sent` is the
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
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


class ProviderError(Exception):
    """Its text never holds the key. A `reply` that came with it is no result, but has to be paid for."""

    reply: Reply | None = None
    status = 0
    said = ""  # every code and message of the server's, for telling what it means; never to be shown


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


class Truncated(Rejected):
    """The server cut the prompt to fit its context window, so the reply is to something else."""


class BatchTooLarge(ProviderError):
    """Nothing of the batch was run or billed. A smaller one may be taken."""


class QueueFull(BatchTooLarge):
    """It does not fit beside the account's other batches."""


class Unfinished(ProviderError):
    """The reply ended in a way that is not known to be complete."""


class Stopped(ProviderError):
    """No request will be taken until someone does something."""


@dataclass(eq=False)
class OutOfMoney(Stopped):
    detail: str

    def __str__(self) -> str:
        return f"The account's quota, credit or spending limit is used up. {self.detail}"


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


def as_batch_error(error: ProviderError) -> ProviderError:
    """For an error about a whole batch."""
    if errors.is_full_queue(error.said):
        return QueueFull(str(error))
    return BatchTooLarge(str(error)) if errors.is_large_batch(error.status, error.said) else error


def as_meant(error: ProviderError, request: Request) -> ProviderError:
    """An error that only quotes a user's words about a credit limit is no reason to stop all the work."""
    if not isinstance(error, OutOfMoney) or error.status not in (400, 422):
        return error
    own_words = without_quotation(error.said, request)
    return error if errors.is_out_of_money(error.status, own_words) else Rejected(error.detail)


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

    def recall(self, *, left_out: Collection[str], models: Collection[str]) -> None:
        """Carry on from earlier calls: the options that were refused, and the models that answered."""
        self.left_out.update(left_out)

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
        except Rejected as error:
            if (refused := self.refused_by(error, request, body)) is None:
                raise
            self.left_out.add(refused)
            return self.send(request)
        try:
            reply = self.checked(response.json())
        except ValueError:
            raise Busy("The server's reply is not JSON. Check that the address is that of the API.") from None
        _require_whole_prompt(request, reply)
        return reply

    def refused_by(self, error: Outcome, request: Request, body: Json) -> str | None:
        """The option without which the request may be taken."""
        if type(error) is not Rejected:
            return None
        refused = options.refused(without_quotation(error.said, request), body, self.optional)
        return None if options.TOKEN_CAPS.get(refused or "") in self.left_out else refused

    def checked(self, body: Any) -> Reply:
        """Some gateways put an error in a reply with the status 200."""
        if isinstance(body, list) and len(body) == 1:  # as Google's errors are
            body = body[0]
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
        return self.error_for(errors.status_of(error), {"error": error}, {})

    def error_for(self, status: int, body: object, headers: Mapping[str, str]) -> ProviderError:
        inner = body[0] if isinstance(body, list) and body else body
        inner = inner.get("error", inner) if isinstance(inner, dict) else inner
        message = inner.get("message") if isinstance(inner, dict) else inner
        shown = message if isinstance(message, str) else json.dumps(body, default=str)
        error = self._error_of_its_kind(status, body, f"HTTP {status}: {self.without_key(shown)}", headers)
        error.status, error.said = status, errors.said_in(body)
        return error

    def _error_of_its_kind(
        self, status: int, body: object, detail: str, headers: Mapping[str, str]
    ) -> ProviderError:
        said = errors.said_in(body)
        if status == 401:  # its text can quote part of the key
            return Stopped("The provider did not accept the key (HTTP 401). Check it, and resume.")
        # Gateways pass a filter's block on under many statuses. Those above 500 are always outages.
        if status <= 500 and (errors.is_filter_error(body) or (status == 403 and "moderation" in said)):
            return Filtered(detail)
        if errors.is_out_of_money(status, said):
            return OutOfMoney(detail)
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


def _require_whole_prompt(request: Request, reply: Reply) -> None:
    text = "\n".join(text for _role, text in request.messages)
    cached = reply.cache_read_tokens + reply.cache_write_tokens
    if truncation.was_cut(text, counted=reply.input_tokens, cached=cached):
        error = Truncated(
            f"The server read only {reply.input_tokens} tokens of a longer prompt. Give the model a larger"
            " context window (in Ollama, OLLAMA_CONTEXT_LENGTH), and try again."
        )
        error.reply = reply
        raise error
