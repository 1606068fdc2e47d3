"""A scripted stand-in for OpenAI's and Anthropic's APIs, on loopback. Shapes follow the SDKs' own types."""

import email
import json
import re
import select
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MET = '{"explanation": "It does.", "criteria_met": true}'
UNMET = '{"explanation": "It does not.", "criteria_met": false}'


@dataclass
class Said:
    text: str | None
    stop: str = "stop"  # or "length", "refusal", or any other word of a server's
    reasoning: str = ""  # in a field of its own
    usage: dict | None = None  # in place of the usual


@dataclass
class Fails:
    status: int
    message: str = "No."
    code: str | None = None
    headers: dict = field(default_factory=dict)
    param: str | None = None
    body: object = None  # in place of the usual shape


SILENCE = object()  # no reply, until the client hangs up


def criterion_in(body):
    found = re.search(r"BEGIN CRITERION \w+\\n(.*?)\\nEND", json.dumps(body))
    return found and found[1]


def usual(body):
    """Answers, or as a judge finds only "Asks" met."""
    return (
        "Have you slept at all?"
        if criterion_in(body) is None
        else MET
        if criterion_in(body) == "Asks"
        else UNMET
    )


def _reply(path, said):
    text, stop = said.text, said.stop
    if path.endswith("/messages"):
        reason = {"stop": "end_turn", "length": "max_tokens"}.get(stop, stop)
        content = [
            {"type": "thinking", "thinking": said.reasoning, "signature": ""},
            *([{"type": "text", "text": text}] if text else []),
        ]
        usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 20}
        return {
            "type": "message",
            "role": "assistant",
            "model": "m-2026",
            "content": content,
            "stop_reason": reason,
            "usage": usage,
        }
    if path.endswith("/responses"):
        part = (
            {"type": "refusal", "refusal": text}
            if stop == "refusal"
            else {"type": "output_text", "text": text or ""}
        )
        ending = (
            {"status": "completed"}
            if stop in ("stop", "refusal")
            else {
                "status": "incomplete",
                "incomplete_details": {"reason": {"length": "max_output_tokens"}.get(stop, stop)},
            }
        )
        summary = [{"type": "summary_text", "text": said.reasoning}]
        output = [{"type": "reasoning", "summary": summary}, {"type": "message", "content": [part]}]
        return {
            "model": "m-2026",
            "error": None,
            "output": output,
            "usage": {"input_tokens": 100, "output_tokens": 20},
            **ending,
        }
    message = {"content": None, "refusal": text} if stop == "refusal" else {"content": text}
    choice = {
        "message": {"role": "assistant", "reasoning_content": said.reasoning or None, **message},
        "finish_reason": "stop" if stop == "refusal" else stop,
    }
    return {"model": "m-2026", "choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}


def _failure(said):
    kind = "invalid_request_error" if said.status == 400 else "api_error"
    error = {"type": kind, "message": said.message, "code": said.code, "param": said.param}
    return said.status, said.body or {"type": "error", "error": error}, said.headers


class Provider:
    """`script(body)` returns text, `Said`, `Fails`, `SILENCE` or a whole reply.

    Every call uses 100 tokens in and 20 out. `refuse_batch(lines)` returns `None` to take a batch, `Fails` to
    refuse it at once, or the error with which OpenAI fails it after validation.
    """

    def __init__(self):
        self.script, self.delay = usual, 0
        self.requests, self.times, self.keys = [], [], set()
        self.active = self.most_active = 0
        self.files, self.batches, self.deleted = {}, {}, []
        self.batches_end, self.refuse_batch, self.batch_sizes = True, lambda lines: None, []
        self.silent = self.hung_up = 0
        self.is_closed = False
        self.lock = threading.Lock()
        provider = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def do_POST(self):
                raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, body, headers = provider.route(self.command, self.path, self.headers, raw)
                if body is SILENCE:
                    self.close_connection = True
                    provider.keep_silent(self.connection)
                    return
                data = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {
                    "Content-Type": "application/json",
                    "Content-Length": len(data),
                    **headers,
                }.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_DELETE = do_POST

            def log_message(self, *arguments):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

            def handle_error(self, *arguments):
                """A client that was killed leaves a broken pipe."""

        self.server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.is_closed = True
        self.server.shutdown()
        self.server.server_close()

    def answer(self, path, body):
        with self.lock:
            self.requests.append(body)
            self.times.append(time.monotonic())
            self.active += 1
            self.most_active = max(self.most_active, self.active)
            said = self.script(body)
        time.sleep(self.delay)
        with self.lock:
            self.active -= 1
        if isinstance(said, Fails):
            return _failure(said)
        if said is SILENCE or isinstance(said, dict | list | bytes):
            return 200, said, {}
        said = said if isinstance(said, Said) else Said(said)
        return 200, _reply(path, said) | ({} if said.usage is None else {"usage": said.usage}), {}

    def keep_silent(self, connection):
        with self.lock:
            self.silent += 1
        while not self.is_closed and not select.select([connection], [], [], 0.05)[0]:
            pass
        with self.lock:
            self.hung_up += 1

    def route(self, method, path, headers, raw):
        self.keys.add(headers.get("x-api-key") or headers["Authorization"].removeprefix("Bearer "))
        if path in ("/v1/chat/completions", "/v1/responses", "/v1/messages"):
            return self.answer(path, json.loads(raw))
        id = next((part for part in path.split("/") if part in self.files or part in self.batches), None)
        if method == "DELETE":
            self.deleted.append(id)
            return 200, {"id": id}, {}
        if path == "/v1/files":
            form = email.message_from_bytes(f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + raw)
            self.files[id := f"file{len(self.files)}"] = next(
                p for p in form.walk() if p.get_filename()
            ).get_payload(decode=True)
            return 200, {"id": id}, {}
        if path.endswith("/batches"):
            asked = json.loads(raw)
            lines = asked.get("requests") or self.files[asked["input_file_id"]].splitlines()
            self.batch_sizes.append(len(lines))
            refusal = self.refuse_batch(lines)
            if isinstance(refusal, Fails):
                return _failure(refusal)
            id = self.fail_batch(asked, refusal) if refusal else self.run_batch(path, asked)
        elif id and path.endswith(("/content", "/results")):
            return 200, self.files[id if id in self.files else f"{id}-out"], {}
        elif path.endswith("/cancel"):
            self.batches_end = True
        elif id is None:
            return 404, {"error": {"message": "Not found"}}, {}
        status = (
            {"status": "completed", "processing_status": "ended"}
            if self.batches_end
            else dict.fromkeys(["status", "processing_status"], "in_progress")
        )
        return (
            200,
            {
                "id": id,
                **status,
                **self.batches[id],
                "results_url": f"{self.url}/messages/batches/{id}/results",
            },
            {},
        )

    def fail_batch(self, asked, error):
        id = f"batch{len(self.batches)}"
        errors = {"object": "list", "data": [error]}
        self.batches[id] = {"status": "failed", "errors": errors, "input_file_id": asked["input_file_id"]}
        return id

    def run_batch(self, path, asked):
        id, out, errors = f"batch{len(self.batches)}", [], []
        if "messages" in path:
            for request in reversed(asked["requests"]):
                assert re.fullmatch(r"[\w-]{1,64}", request["custom_id"])
                status, body, _ = self.answer("/messages", request["params"])
                result = (
                    {"type": "succeeded", "message": body}
                    if status == 200
                    else {"type": "errored", "error": body}
                )
                out.append({"custom_id": request["custom_id"], "result": result})
        else:
            for request in reversed(
                [json.loads(line) for line in self.files[asked["input_file_id"]].splitlines()]
            ):
                assert request["url"] == asked["endpoint"]
                status, body, _ = self.answer(request["url"], request["body"])
                (out if status == 200 else errors).append(
                    {"custom_id": request["custom_id"], "response": {"status_code": status, "body": body}}
                )
        for name, rows in (("out", out), ("errors", errors)):
            self.files[f"{id}-{name}"] = "".join(json.dumps(row) + "\n" for row in rows).encode()
        self.batches[id] = {
            "input_file_id": asked.get("input_file_id"),
            "output_file_id": f"{id}-out",
            "error_file_id": f"{id}-errors",
        }
        return id
