"""Clinicians who work over HTTP as the pages' scripts do, and send again whatever failed."""

import html
import json
import random
import re
import threading
import time
import uuid
from dataclasses import dataclass, field

import httpx2

from tests.files import AXIS

THINK, RETRY = 0.5, 0.5
TOLD = ("not stored yet", "kept in this browser")


@dataclass
class Witness:
    """What the clinicians saw. It is kept outside the product, and the database is held to it."""

    acknowledged: dict = field(default_factory=dict)  # by assignment, the content that was sent
    times: list = field(default_factory=list)
    waits: list = field(default_factory=list)  # the seconds that each reply took
    failures: list = field(default_factory=list)  # the status of each failed request, or 0 for no reply
    complaints: list = field(default_factory=list)
    submitting: threading.Event = field(default_factory=threading.Event)


class Clinician(threading.Thread):
    def __init__(self, address, cookies, witness, seed):
        super().__init__(daemon=True)
        self.http = httpx2.Client(
            base_url=address, cookies=cookies, trust_env=False, timeout=30, verify=False
        )
        self.witness, self.random = witness, random.Random(seed)
        self.finish, self.abandon = threading.Event(), threading.Event()

    def run(self):
        try:
            while not self.finish.is_set():
                self.work()
        except Exception as error:
            self.witness.complaints.append(f"A clinician could not go on: {error!r}")
        finally:
            self.http.close()

    def send(self, method, path, **options):
        """Until the server answers. An error page must say what became of the work."""
        while not self.abandon.is_set():
            try:
                reply = self.http.request(method, path, **options)
            except httpx2.TransportError:
                self.witness.failures.append(0)
            else:
                self.witness.waits.append(reply.elapsed.total_seconds())
                if reply.status_code < 400:
                    return reply
                self.witness.failures.append(reply.status_code)
                if reply.status_code != 503 or (method == "POST" and not all(t in reply.text for t in TOLD)):
                    self.witness.complaints.append(f"A {reply.status_code} did not say that work is kept.")
            time.sleep(RETRY)
        raise TimeoutError(f"{method} {path}")

    def open(self, path):
        page = self.send("GET", path, follow_redirects=True)
        saved = re.search(r'<script id="saved"[^>]*>(.*?)</script>', page.text, re.DOTALL)
        assert saved, f"{page.url.path} is not a work screen"
        return page, json.loads(saved[1])

    def work(self):
        page, saved = self.open("/p/study/next/")
        path, tab, revision = page.url.path, uuid.uuid4().hex, saved["revision"]
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]
        is_grading = path.endswith("/grade/")
        steps, sent = self.grades(page.text) if is_grading else self.draft()
        for content in steps:
            time.sleep(self.random.uniform(0.5, 1.5) * THINK)
            failures = len(self.witness.failures)
            body = {"content": content, "revision": revision, "tab": tab}
            revision = self.send("POST", saved["url"], json=body, headers={"X-CSRFToken": token}).json()[
                "revision"
            ]
            if len(self.witness.failures) > failures and self.open(path)[1]["revision"] != revision:
                self.witness.complaints.append("An acknowledged autosave was lost.")
        time.sleep(self.random.uniform(0.5, 1.5) * THINK)
        target, fields = (
            (path, content["fields"]) if is_grading else (f"{path}check/", {"revision": revision})
        )
        if not is_grading:
            self.send("GET", target)
        # One in four is sent twice, as by someone whose first reply was lost.
        for _ in range(self.random.choice([1, 1, 1, 2])):
            self.witness.submitting.set()
            reply = self.send("POST", target, data={**fields, "csrfmiddlewaretoken": token})
            # A refusal leads back to the same piece of work.
            assert saved["id"] not in reply.headers["Location"], "the submission was refused"
            if saved["id"] not in self.witness.acknowledged:
                self.witness.acknowledged[saved["id"]] = sent
                self.witness.times.append(time.monotonic())

    def grades(self, page):
        fields, steps, sent = {}, [], []
        for n, text in enumerate(re.findall(r'<legend class="text"[^>]*>(.*?)</legend>', page), 1):
            value, comment = self.random.choice(["yes", "no", "unsure"]), f"Noté {uuid.uuid4()}"
            fields = fields | {f"grade-{n}": value, f"comment-{n}": comment}
            steps.append({"fields": fields})
            sent.append([html.unescape(text), value, comment])
        return steps, sorted(sent)

    def draft(self):
        sent = [[f"Pregunta cuánto duerme {uuid.uuid4()}", self.random.randint(1, 10)] for _ in range(3)]
        lines = [
            {"key": str(n), "text": text, "importance": points, "axis": AXIS}
            for n, (text, points) in enumerate(sent)
        ]
        return [{"lines": lines[:1]}, {"lines": lines}], sent
