"""A team's own chatbot on loopback. Its requests and replies have a shape that no provider's have.

with Chatbot(lambda conversation: "Have you slept?") as chatbot:
    commands.run("generate", "study", "--run", "v1", "--chatbot", chatbot.write_file(tmp_path))
"""

import json
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain

from benchmark.providers.calls import Settings
from benchmark.providers.chatbot import described as library
from benchmark.providers.chatbot.client import ChatbotClient
from benchmark.providers.chatbot.definition import read_definition

KEY = "bot-SECRET-4f9a7c21d8e3"


@dataclass
class Received:
    method: str
    path: str
    headers: Message
    content: bytes
    at: float

    @property
    def json(self):
        return json.loads(self.content)


@dataclass
class Sends:
    """A whole response. A `body` that is a list of bytes goes in chunks, and may be broken off after them."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    breaks_off: bool = False


class Server:
    """`respond(received)` returns `Sends`, or a value to send as JSON."""

    def __init__(self, respond):
        self.respond, self.received = respond, []
        self.lock = threading.Lock()
        server = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def do_POST(self):
                content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                received = Received(self.command, self.path, self.headers, content, time.monotonic())
                with server.lock:
                    server.received.append(received)
                    sends = server.respond(received)
                self.send(sends if isinstance(sends, Sends) else Sends(sends))

            do_GET = do_PUT = do_POST

            def send(self, sends):
                body = sends.body
                is_chunked = isinstance(body, list)
                body = body if is_chunked or isinstance(body, bytes) else json.dumps(body).encode()
                length = {"Transfer-Encoding": "chunked"} if is_chunked else {"Content-Length": len(body)}
                self.send_response(sends.status)
                for name, value in {"Content-Type": "application/json", **length, **sends.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                if not is_chunked:
                    self.wfile.write(body)
                    return
                for chunk in chain(filter(None, body), [] if sends.breaks_off else [b""]):
                    self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                self.close_connection = sends.breaks_off

            def log_message(self, *arguments):
                pass

        class Listener(ThreadingHTTPServer):
            request_queue_size = 128

            def handle_error(self, *arguments):
                """A client that has read enough leaves a broken pipe."""

        self.listener = Listener(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.listener.server_port}"

    def __enter__(self):
        threading.Thread(target=self.listener.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.listener.shutdown()
        self.listener.server_close()


class Chatbot(Server):
    """`script(conversation)` returns the reply's text, or `Sends`. It can be replaced between releases.

    A conversation is a list of (role, text), whose last is the user's. A chatbot that `keeps_history` is sent
    one message at a time, and `threads` has what it remembers. It stores a message even if it fails.
    """

    def __init__(self, script=lambda conversation: "Have you slept at all?", *, keeps_history=False):
        super().__init__(self._respond)
        self.script, self.keeps_history, self.key = script, keeps_history, KEY
        self.threads = {}

    def _respond(self, received):
        if received.headers["X-Bot-Key"] != self.key:
            return Sends({"fault": f"Unknown key {received.headers['X-Bot-Key']}"}, 401)
        asked = received.json
        thread = self.threads.setdefault(asked["thread"], [])
        if self.keeps_history:
            thread.append(("user", asked["utterance"]["words"]))
        else:
            thread[:] = [(turn["role"], turn["content"]) for turn in asked["transcript"]]
        said = self.script(list(thread))
        if isinstance(said, Sends):
            return said
        thread.append(("assistant", said))
        return {"outcome": {"bubbles": [{"words": said}]}}

    def file(self, key=None):
        """Its chatbot file. `key` may be a variable, such as "${BOT_KEY}"."""
        history = "" if self.keeps_history else 'transcript = "{{messages}}"'
        return f"""\
url = "{self.url}/v2/talk"
reply = "outcome.bubbles[].words"

[headers]
X-Bot-Key = "{key or self.key}"

[body]
thread = "{{{{session}}}}"
utterance.words = "{{{{message}}}}"
{history}
"""

    def write_file(self, folder, key=None):
        path = folder / "chatbot.toml"
        path.write_text(self.file(key))
        return path


def described(file, url="http://127.0.0.1", **variables):
    """The chatbot of a file, in which an address that begins with URL begins with `url`."""
    return library.Chatbot.with_variables(read_definition(file.replace('"URL', f'"{url}')), variables)


def client_for(server, file, **variables):
    return ChatbotClient(described(file, server.url, **variables), Settings("chatbot", 100), timeout=10)
