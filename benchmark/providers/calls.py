"""What a call to a model takes and gives, and the three ways in which it fails."""

import email.utils
import json
import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from benchmark.formats.fields import UNSTORABLE
from benchmark.formats.records import Json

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


@dataclass(frozen=True)
class Request:
    """`messages` are (role, text). The first `shared` characters of the last one recur in other requests."""

    messages: Sequence[tuple[str, str]]
    schema: Json | None = None
    shared: int = 0

    @cached_property
    def size(self) -> int:
        """In bytes, with an allowance for framing. No tokenizer makes more tokens than that."""
        return sum(len(text.encode()) + 16 for _, text in self.messages) + (400 if self.schema else 16)


@dataclass(frozen=True)
class Reply:
    """`stop` is the provider's own word. Token counts are `None` where it gave none."""

    text: str
    stop: str
    model: str
    input_tokens: int | None
    output_tokens: int | None
    is_cut_off: bool = False
    is_refusal: bool = False


class ProviderError(Exception):
    """Its text never holds the key."""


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


class Stopped(ProviderError):
    """No request will be taken until someone does something."""


Outcome = Reply | ProviderError


def storable(text: object) -> str:
    return UNSTORABLE.sub("\ufffd", text) if isinstance(text, str) else ""


def tokens(*counts: object) -> int | None:
    known = [count for count in counts if isinstance(count, int) and 0 <= count < 10**9]
    return sum(known) if known else None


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

    @property
    def client(self) -> Any:
        return self.clients.mine()

    def close(self) -> None:
        self.clients.close()

    def full_body(self, request: Request) -> Json:
        raise NotImplementedError

    def read(self, body: Json) -> Reply:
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
            code = error.get("code") if isinstance(error, dict) else None
            raise self.error_for(code if isinstance(code, int) else 500, body, {})
        try:
            return self.read(body)
        except (AttributeError, LookupError, TypeError):
            raise Busy("The server's reply is not in this provider's format.") from None

    def error_for(self, status: int, body: object, headers: Mapping[str, str]) -> ProviderError:
        inner = body.get("error", body) if isinstance(body, dict) else body
        said = inner.get("message") if isinstance(inner, dict) else inner
        whole = json.dumps(body, default=str)
        detail = f"HTTP {status}: {self.without_key(said if isinstance(said, str) else whole)}"
        if status == 401:  # its text can quote part of the key
            return Stopped("The provider did not accept the key (HTTP 401). Check it, and resume.")
        if status == 402 or _OUT_OF_CREDIT.search(whole):
            return Stopped(f"The account's quota or credit is used up. {detail}")
        if status == 404:
            return Stopped(f"The provider does not know this model or this address. {detail}")
        if (status == 403 and "moderation" not in whole) or status < 400 or status in (405, 407):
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
