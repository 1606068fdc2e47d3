"""OpenAI's two APIs, and any server that speaks one of them."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from urllib.parse import urlsplit

import openai

from benchmark.formats.records import Json
from benchmark.providers import transport
from benchmark.providers.calls import (
    LONGEST_STRING,
    Busy,
    Filtered,
    Outcome,
    Provider,
    ProviderError,
    Reply,
    Request,
    Settings,
    Stopped,
    storable,
    text_in,
    tokens,
)
from benchmark.providers.endings import Finish, finish_of, is_filter_error
from benchmark.reasoning import joined

_UNFINISHED = ("validating", "in_progress", "finalizing", "cancelling")


class OpenAI(Provider):
    def __init__(self, settings: Settings, base_url: str, key: str, timeout: float) -> None:
        super().__init__(settings, key)
        self.clients = transport.sdk_clients(openai, openai.OpenAI, base_url, key, timeout)
        self.is_the_makers = (urlsplit(base_url).hostname or "").endswith((".openai.com", ".azure.com"))

    def translating_errors(self) -> AbstractContextManager[None]:
        return transport.translated(openai, self)

    def format(self, schema: Json) -> Json:
        """A small local model can go on for ever inside a string, unless the grammar ends it."""
        if not self.is_the_makers:
            limited = {
                k: {**v, "maxLength": LONGEST_STRING} if v["type"] == "string" else v
                for k, v in schema["properties"].items()
            }
            schema = {**schema, "properties": limited}
        return {"name": "reply", "strict": True, "schema": schema}

    def submit_batch(self, requests: Mapping[str, Request]) -> str:
        url = f"/v1{self.path}"
        lines = (
            json.dumps({"custom_id": key, "method": "POST", "url": url, "body": self.body(r)})
            for key, r in requests.items()
        )
        with self.translating_errors():
            file = self.client.files.create(
                file=("requests.jsonl", "\n".join(lines).encode()), purpose="batch"
            )
            return str(
                self.client.batches.create(input_file_id=file.id, endpoint=url, completion_window="24h").id
            )

    def batch_results(self, batch: str) -> Iterator[tuple[str, Outcome]] | None:
        with self.translating_errors():
            found = self.client.batches.retrieve(batch)
            if found.status in _UNFINISHED:
                return None
            if found.status == "failed":
                said = " ".join(error.message or "" for error in (found.errors and found.errors.data) or ())
                return iter([("", Stopped(f"The provider refused the batch: {self.without_key(said)}"))])
            files = [
                self.client.files.content(id).content
                for id in (found.output_file_id, found.error_file_id)
                if id
            ]
        return self.read_batch(line for file in files for line in file.splitlines())

    def read_batch(self, lines: Iterable[bytes]) -> Iterator[tuple[str, Outcome]]:
        """A line that cannot be read is left out, so its request counts as one that was not run."""
        for line in lines:
            try:
                row = json.loads(line)
                yield row["custom_id"], self._outcome(row)
            except (ValueError, LookupError, TypeError):
                continue

    def _outcome(self, row: Json) -> Outcome:
        if is_filter_error(row.get("error")):
            return Filtered(f"The batch did not run it: {self.without_key(json.dumps(row['error']))}")
        if not (response := row.get("response")):
            return Busy(f"The batch did not run it: {self.without_key(json.dumps(row.get('error')))}")
        if response["status_code"] != 200:
            return self.error_for(response["status_code"], response.get("body"), {})
        try:
            return self.checked(response["body"])
        except ProviderError as error:
            return error

    def cancel_batch(self, batch: str) -> None:
        with self.translating_errors():
            self.client.batches.cancel(batch)

    def forget_batch(self, batch: str) -> None:
        with self.translating_errors():
            found = self.client.batches.retrieve(batch)
            for id in filter(None, (found.input_file_id, found.output_file_id, found.error_file_id)):
                self.client.files.delete(id)


class ChatCompletions(OpenAI):
    path = "/chat/completions"
    optional = {
        "max_tokens": "max_tokens",
        "temperature": "temperature",
        "reasoning_effort": "reasoning.effort",
        "response_format": "response_format|json_schema",
        "store": r"\bstore\b",
    }

    def full_body(self, request: Request) -> Json:
        settings = self.settings
        # Reasoning models take only the newer name, and many other servers only the older.
        limit = (
            "max_completion_tokens" if self.is_the_makers or "max_tokens" in self.left_out else "max_tokens"
        )
        return {
            "model": settings.model,
            "messages": [{"role": role, "content": text} for role, text in request.messages],
            limit: settings.max_tokens,
            "temperature": settings.temperature,
            "reasoning_effort": settings.reasoning_effort or None,
            "response_format": request.schema
            and {"type": "json_schema", "json_schema": self.format(request.schema)},
            "store": False,
        }

    def read(self, body: Json) -> Reply:
        choice, usage = body["choices"][0], body.get("usage") or {}
        if choice.get("error"):
            raise self.error_within(choice["error"])
        stop, finish = _chat_ending(choice)
        # A reply that was blocked or broken off may have no message at all.
        message = choice["message"] if finish is Finish.COMPLETE else choice.get("message") or {}
        content, refusal = message.get("content"), message.get("refusal")
        thoughts = [text_in(message.get("reasoning_content") or message.get("reasoning"))]
        if isinstance(content, list):
            thoughts += [
                text_in(part.get(part["type"]) or part.get("text"))
                for part in content
                if part["type"] in ("thinking", "reasoning")
            ]
            content = "".join(part["text"] for part in content if part["type"] == "text")
        if refusal and finish in (Finish.COMPLETE, Finish.CUT_OFF):
            stop, finish = "refusal", Finish.REFUSAL
        reply = Reply(
            text=storable(content or refusal),
            stop=stop,
            model=storable(body.get("model")),
            input_tokens=tokens(usage.get("prompt_tokens")),
            output_tokens=tokens(usage.get("completion_tokens")),
            reasoning=joined(*thoughts),
        )
        return self.finished(reply, finish)


def _chat_ending(choice: Json) -> tuple[str, Finish]:
    # OpenRouter and LiteLLM turn words that they do not know into "stop", and keep the original beside it.
    beside = choice.get("provider_specific_fields") or choice
    native = storable(beside.get("native_finish_reason"))
    if finish_of(native) in (Finish.FILTERED, Finish.FAILED):
        return native, finish_of(native)
    if "finish_reason" not in choice:
        # A simple wrapper around a chatbot never gives one. A null, in contrast, means "not finished".
        return "", Finish.COMPLETE
    stop = storable(choice["finish_reason"])
    return stop, finish_of(stop)


class Responses(OpenAI):
    path = "/responses"
    optional = {"temperature": "temperature", "reasoning": "reasoning", "text": r"text\.format|json_schema"}

    def full_body(self, request: Request) -> Json:
        settings = self.settings
        return {
            "model": settings.model,
            "input": [{"role": role, "content": text} for role, text in request.messages],
            "max_output_tokens": settings.max_tokens,
            "temperature": settings.temperature,
            "reasoning": {"effort": settings.reasoning_effort} if settings.reasoning_effort else None,
            "text": request.schema and {"format": {"type": "json_schema", **self.format(request.schema)}},
            "store": False,  # it defaults to true
        }

    def read(self, body: Json) -> Reply:
        usage, answers, thoughts = body.get("usage") or {}, [], []
        for item in body["output"]:
            if item["type"] == "reasoning":
                thoughts.append(text_in(item.get("content") or item.get("summary")))
            elif item["type"] == "message" and item.get("phase") == "commentary":
                thoughts.append(text_in(item["content"]))
            elif item["type"] == "message":
                answers.append(item)
        parts = [part for item in answers for part in item["content"]]
        refusal = "".join(part["refusal"] for part in parts if part["type"] == "refusal")
        stop, finish = _response_ending(body, answers)
        # Azure's filter words its block as a refusal, so the reason comes first.
        if refusal and finish in (Finish.COMPLETE, Finish.CUT_OFF):
            stop, finish = "refusal", Finish.REFUSAL
        reply = Reply(
            text=storable(
                "".join(part["text"] for part in parts if part["type"] == "output_text") or refusal
            ),
            stop=stop,
            model=storable(body.get("model")),
            input_tokens=tokens(usage.get("input_tokens")),
            output_tokens=tokens(usage.get("output_tokens")),
            reasoning=joined(*thoughts),
        )
        return self.finished(reply, finish)


def _response_ending(body: Json, messages: list[Json]) -> tuple[str, Finish]:
    status = storable(body.get("status", "completed"))
    if status not in ("completed", "incomplete"):
        return status, Finish.FAILED
    if any(message.get("status") in ("incomplete", "in_progress") for message in messages):
        status = "incomplete"
    stop = storable((body.get("incomplete_details") or {}).get("reason")) or status
    if status == "incomplete" and finish_of(stop) is Finish.COMPLETE:
        return status, Finish.UNKNOWN
    return stop, finish_of(stop)
