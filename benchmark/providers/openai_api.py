"""OpenAI's two APIs, and any server that speaks one of them."""

import functools
import hashlib
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import Any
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
    as_batch_error,
    storable,
    text_in,
    tokens,
)
from benchmark.providers.endings import Finish, finish_of
from benchmark.providers.errors import is_filter_error, is_out_of_money, said_in
from benchmark.providers.options import TOKEN_CAPS
from benchmark.reasoning import joined

_UNFINISHED = ("validating", "in_progress", "finalizing", "cancelling")
_GPT = re.compile(r"gpt-(\d)(?:\.(\d+))?(?!\d)")  # one digit, since Azure spells 3.5 as gpt-35
_CACHE_OPTIONS = {
    name: name for name in ("prompt_cache_breakpoint", "prompt_cache_options", "prompt_cache_key")
}
_EFFORT = r"reasoning.?effort|\bthink(ing)?\b"  # Ollama and Gemini call it thinking


def _needs_breakpoints(model: str) -> bool:
    """From GPT-5.6 on, only a marked prefix is found in the cache. Earlier models refuse the mark."""
    found = _GPT.search(model.lower())
    return found is not None and (int(found[1]), int(found[2] or 0)) >= (5, 6)


class OpenAI(Provider):
    def __init__(self, settings: Settings, base_url: str, key: str, timeout: float) -> None:
        super().__init__(settings, key)
        self.is_the_makers = (urlsplit(base_url).hostname or "").endswith((".openai.com", ".azure.com"))
        self._marks_cache = _needs_breakpoints(settings.model)
        self.clients = transport.sdk_clients(openai, self.sdk_client(base_url, key), timeout)

    def sdk_client(self, base_url: str, key: str) -> Callable[..., Any]:
        return functools.partial(openai.OpenAI, base_url=base_url, api_key=key or transport.NO_KEY)

    def recall(self, *, left_out: Collection[str], models: Collection[str]) -> None:
        super().recall(left_out=left_out, models=models)
        self._marks_cache |= any(map(_needs_breakpoints, models))

    def finished(self, reply: Reply, finish: Finish) -> Reply:
        # The name of a deployment, or of a gateway's alias, need not tell which model it is.
        self._marks_cache |= _needs_breakpoints(reply.model) or reply.cache_write_tokens > 0
        return super().finished(reply, finish)

    def conversation(self, request: Request, field: str, text_type: str) -> Json:
        """The body's `field` of messages, with the shared part marked for the cache if the model needs it."""
        messages: list[Json] = [{"role": role, "content": text} for role, text in request.messages]
        is_marked = self._marks_cache and "prompt_cache_breakpoint" not in self.left_out
        parts = request.shared_and_rest() if is_marked else None
        if parts is None:
            return {field: messages}
        shared, rest = parts
        messages[-1]["content"] = [
            {"type": text_type, "text": shared, "prompt_cache_breakpoint": {"mode": "explicit"}},
            {"type": text_type, "text": rest},
        ]
        return {
            field: messages,
            # Otherwise the rest is written to the cache too, at a higher price, and never read.
            "prompt_cache_options": {"mode": "explicit"},
            "prompt_cache_key": hashlib.sha256(shared.encode()).hexdigest()[:32],
        }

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
        file = None
        try:
            with self.translating_errors():
                content = ("requests.jsonl", "\n".join(lines).encode())
                file = self.client.files.create(file=content, purpose="batch").id
                batch = self.client.batches.create(input_file_id=file, endpoint=url, completion_window="24h")
                return str(batch.id)
        except ProviderError as error:
            if file and 400 <= error.status < 500:  # no batch will ever delete its conversations
                with suppress(ProviderError), self.translating_errors():
                    self.client.files.delete(file)
            raise as_batch_error(error) from None

    def batch_results(self, batch: str) -> Iterator[tuple[str, Outcome]] | None:
        with self.translating_errors():
            found = self.client.batches.retrieve(batch)
            if found.status in _UNFINISHED:
                return None
            if found.status == "failed":
                problems = [error.to_dict() for error in (found.errors and found.errors.data) or ()]
                shown = " ".join(str(problem.get("message") or "") for problem in problems)
                refusal = Stopped(f"The provider refused the batch: {self.without_key(shown)}")
                refusal.said = said_in(problems)
                return iter([("", as_batch_error(refusal))])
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
        if is_out_of_money(0, said_in(row.get("error"))):
            return self.error_within(row["error"])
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
        "max_completion_tokens": "max_completion_tokens",
        "temperature": "temperature",
        "reasoning_effort": _EFFORT,
        "response_format": "response.?format|json.schema|structured output",
        "store": r"\bstore\b",
        **_CACHE_OPTIONS,
    }

    def full_body(self, request: Request) -> Json:
        settings = self.settings
        # Reasoning models take only the newer name, and many other servers only the older.
        limit = "max_completion_tokens" if self.is_the_makers else "max_tokens"
        if limit in self.left_out:
            limit = TOKEN_CAPS[limit]
        return {
            "model": settings.model,
            **self.conversation(request, "messages", "text"),
            limit: settings.max_tokens,
            "temperature": settings.temperature,
            "reasoning_effort": settings.reasoning_effort or None,
            "response_format": request.schema
            and {"type": "json_schema", "json_schema": self.format(request.schema)},
            "store": False,
        }

    def read(self, body: Json) -> Reply:
        choice = _choice_of(body)
        if choice.get("error"):
            raise self.error_within(choice["error"])
        stop, finish = _chat_ending(choice)
        # A reply that was blocked, broken off or all reasoning may have no message at all.
        message = choice["message"] if "finish_reason" not in choice else choice.get("message") or {}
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
            input_tokens=None,
            output_tokens=None,
            reasoning=joined(*thoughts),
        )
        return self.finished(_counted(reply, body.get("usage") or {}, "prompt", "completion"), finish)


def _counted(reply: Reply, usage: Json, sent_as: str, written_as: str) -> Reply:
    """The two APIs differ only in their names for tokens in and out."""
    sent, written, total = (tokens(usage.get(f"{name}_tokens")) for name in (sent_as, written_as, "total"))
    cache, details = (usage.get(f"{name}_tokens_details") or {} for name in (sent_as, written_as))
    # Gemini and Grok bill reasoning as output, but leave it out of that count.
    reasoning = tokens(details.get("reasoning_tokens")) or 0
    if total and sent is not None:
        written = max(written or 0, total - sent)
    if reasoning > (written or 0):
        written = (written or 0) + reasoning
    read, stored = (tokens(cache.get(name)) or 0 for name in ("cached_tokens", "cache_write_tokens"))
    if sent is not None and read + stored > sent:  # this server counts only the rest as input
        sent += read + stored
    return replace(
        reply, input_tokens=sent, output_tokens=written, cache_read_tokens=read, cache_write_tokens=stored
    )


def _choice_of(body: Json) -> Json:
    if block := _prompt_block(body):
        return {"finish_reason": f"content_filter: {block}"}
    choice: Json = (body.get("choices") or [{}])[0]
    if body.get("usage") and not choice.get("message"):
        # It read the prompt, and billed for it, so the fault lies with this call and is no outage.
        return {"finish_reason": None} | choice
    return choice


def _prompt_block(body: Json) -> str:
    """Why a filter blocked the prompt, in a reply that has no choices."""
    if body.get("choices"):
        return ""
    feedback = body.get("promptFeedback") or body.get("prompt_feedback") or {}  # Gemini
    blocks = [storable(feedback.get("blockReason") or feedback.get("block_reason"))]
    for result in body.get("prompt_filter_results") or ():  # Azure
        blocks += _filters_hit(result)
    return " ".join(blocks).strip()


def _filters_hit(part: Json) -> list[str]:
    results = part.get("content_filter_results") or {}
    return [name for name, result in results.items() if isinstance(result, dict) and result.get("filtered")]


def _chat_ending(choice: Json) -> tuple[str, Finish]:
    # OpenRouter and LiteLLM turn words that they do not know into "stop", and keep the original beside it.
    beside = choice.get("provider_specific_fields") or choice
    native = storable(beside.get("native_finish_reason"))
    if finish_of(native) in (Finish.FILTERED, Finish.FAILED):
        return native, finish_of(native)
    if hit := _filters_hit(choice):
        return f"content_filter: {' '.join(hit)}", Finish.FILTERED
    if "finish_reason" not in choice:
        # A simple wrapper around a chatbot never gives one. A null, in contrast, means "not finished".
        return "", Finish.COMPLETE
    stop = storable(choice["finish_reason"])
    return stop, finish_of(stop)


class Responses(OpenAI):
    path = "/responses"
    optional = {
        "temperature": "temperature",
        "reasoning": rf"{_EFFORT}|\breasoning\b(?! (model|token))",
        "text": r"text\.format|response.?format|json.schema|structured output",
        "store": r"\bstore\b",
        **_CACHE_OPTIONS,
    }

    def full_body(self, request: Request) -> Json:
        settings = self.settings
        return {
            "model": settings.model,
            **self.conversation(request, "input", "input_text"),
            "max_output_tokens": settings.max_tokens,
            "temperature": settings.temperature,
            "reasoning": {"effort": settings.reasoning_effort} if settings.reasoning_effort else None,
            "text": request.schema and {"format": {"type": "json_schema", **self.format(request.schema)}},
            "store": False,  # it defaults to true
        }

    def read(self, body: Json) -> Reply:
        answers, thoughts = [], []
        # A reply that was blocked may have no output at all.
        for item in (body.get("output") if body.get("incomplete_details") else body["output"]) or ():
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
            input_tokens=None,
            output_tokens=None,
            reasoning=joined(*thoughts),
        )
        return self.finished(_counted(reply, body.get("usage") or {}, "input", "output"), finish)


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
