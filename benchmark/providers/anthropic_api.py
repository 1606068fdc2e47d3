"""Anthropic's Messages API."""

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any

import anthropic

from benchmark.formats.records import Json
from benchmark.providers import transport
from benchmark.providers.calls import (
    Busy,
    Outcome,
    Provider,
    ProviderError,
    Reply,
    Request,
    Settings,
    as_batch_error,
    storable,
    tokens,
)
from benchmark.providers.endings import Finish, finish_of
from benchmark.reasoning import joined

_BACKGROUND = ("system", "developer")
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
}


class Messages(Provider):
    path = "/v1/messages"
    optional = {
        "temperature": "temperature",
        "output_config": "output_config",
        "output_config.effort": "effort",
        "output_config.format": r"output.(config\W)?format|structured output|json.schema",
        "cache_control": "cache_control|prompt caching",
    }

    def __init__(self, settings: Settings, base_url: str, key: str, timeout: float) -> None:
        super().__init__(settings, key)
        make = functools.partial(self.sdk_client(base_url, key), open_telemetry=False)
        self.clients = transport.sdk_clients(anthropic, make, timeout)

    def sdk_client(self, base_url: str, key: str) -> Callable[..., Any]:
        return functools.partial(
            anthropic.Anthropic, base_url=base_url.removesuffix("/v1"), api_key=key or transport.NO_KEY
        )

    def translating_errors(self) -> AbstractContextManager[None]:
        return transport.translated(anthropic, self)

    def full_body(self, request: Request) -> Json:
        settings = self.settings
        messages: list[Json] = [
            {"role": role, "content": text} for role, text in request.messages if role not in _BACKGROUND
        ]
        parts = request.shared_and_rest()
        if parts and "cache_control" not in self.left_out:  # it caches only what is marked
            shared, rest = parts
            cached = {"type": "text", "text": shared, "cache_control": {"type": "ephemeral"}}
            messages[-1]["content"] = [cached, {"type": "text", "text": rest}]
        output = {
            "effort": settings.reasoning_effort,
            "format": request.schema and {"type": "json_schema", "schema": request.schema},
        }
        taken = {k: v for k, v in output.items() if v and f"output_config.{k}" not in self.left_out}
        return {
            "model": settings.model,
            "max_tokens": settings.max_tokens,
            "system": "\n\n".join(text for role, text in request.messages if role in _BACKGROUND) or None,
            "messages": messages,
            "temperature": settings.temperature,
            "output_config": taken or None,
        }

    def read(self, body: Json) -> Reply:
        usage, stop = body.get("usage") or {}, storable(body.get("stop_reason"))
        read, written = (tokens(usage.get(f"cache_{use}_input_tokens")) for use in ("read", "creation"))
        # A reply that was blocked may have no content at all.
        blocks = (body.get("content") if stop else body["content"]) or []
        reply = Reply(
            text=storable("".join(block["text"] for block in blocks if block["type"] == "text")),
            stop=stop,
            model=storable(body.get("model")),
            input_tokens=tokens(usage.get("input_tokens"), read, written),
            cache_read_tokens=read or 0,
            cache_write_tokens=written or 0,
            output_tokens=tokens(usage.get("output_tokens")),
            reasoning=joined(*(storable(block.get("thinking")) for block in blocks)),
        )
        finish = finish_of(stop) if "stop_reason" in body else Finish.COMPLETE
        # Anthropic's "refusal" is its classifiers' block, and comes with details. Its models decline in their
        # own words with "end_turn". Only a compatible server's worded refusal, with no details, is an answer.
        if finish is Finish.REFUSAL and (body.get("stop_details") or not reply.text.strip()):
            finish = Finish.FILTERED
        return self.finished(reply, finish)

    def submit_batch(self, requests: Mapping[str, Request]) -> str:
        body = {
            "requests": [
                {"custom_id": key, "params": self.body(request)} for key, request in requests.items()
            ]
        }
        try:
            with self.translating_errors():
                return str(self.client.post("/v1/messages/batches", body=body, cast_to=object)["id"])
        except ProviderError as error:
            raise as_batch_error(error) from None

    def batch_results(self, batch: str) -> Iterator[tuple[str, Outcome]] | None:
        with self.translating_errors():
            if self.client.messages.batches.retrieve(batch).processing_status != "ended":
                return None
            rows = [row.to_dict(warnings=False) for row in self.client.messages.batches.results(batch)]
        return ((row["custom_id"], self._outcome(row["result"])) for row in rows)

    def _outcome(self, result: Json) -> Outcome:
        if result["type"] == "errored":
            return self.error_for(_STATUSES.get(result["error"]["error"]["type"], 500), result["error"], {})
        try:
            return (
                self.checked(result["message"])
                if result["type"] == "succeeded"
                else Busy(f"It was {result['type']}.")
            )
        except ProviderError as error:
            return error

    def cancel_batch(self, batch: str) -> None:
        with self.translating_errors():
            self.client.messages.batches.cancel(batch)

    def forget_batch(self, batch: str) -> None:
        with self.translating_errors():
            self.client.messages.batches.delete(batch)
