"""A clinician's browser, as far as the server can tell. It reconnects for each call, as the peers' do."""

import json
import re
from contextlib import closing
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlencode, urljoin, urlsplit

import requests

LINKED = re.compile(r'<(?:script|link)[^>]* (?:src|href)="([^"]+\.(?:js|css))"')
IMPORTED = re.compile(r'(?m)^(?:import .*from |import |@import )"([^"]+)"')


class Clinician:
    def __init__(self, site, cookies):
        self.site, self.cookies, self.http = site, cookies, requests.Session()
        self.http.trust_env = False
        self.http.cookies.update(cookies)

    def _call(self, method, address, **options):
        while True:
            self.http.close()
            reply = self.http.request(
                method, urljoin(self.site, address), allow_redirects=False, timeout=60, **options
            )
            reply.raise_for_status()
            if not reply.is_redirect:
                return reply
            method, address, options = "GET", reply.headers["Location"], {}

    def _arrive(self, page):
        """At a work page, going past the notice that comes before a distressing case."""
        self.token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]
        if notice := re.search(r'action="([^"]+/open/)"', page.text):
            page = self._call("POST", notice[1], data={"csrfmiddlewaretoken": self.token})
        saved = re.search(r'<script id="saved"[^>]*>(.*?)</script>', page.text)
        assert saved, f"{page.url} is not a work page."
        self.page, self.saved = page, json.loads(saved[1])
        self.grades = dict.fromkeys(re.findall(r'name="(grade-\d+)"', page.text), "yes")

    def begin(self):
        self._arrive(self._call("GET", "/p/study/next/"))

    def autosave(self):
        """Of something new each time, since the server does not write what it has already."""
        revision = self.saved["revision"]
        fields = self.grades | {"comment": f"Thought {revision}"}
        body = {"content": {"fields": fields}, "revision": revision, "tab": "benchmark"}
        reply = self._call("POST", self.saved["url"], json=body, headers={"X-CSRFToken": self.token})
        self.saved["revision"] = json.loads(reply.text)["revision"]
        assert self.saved["revision"] > revision, "Nothing was saved."

    def submit(self):
        """And receive the next item."""
        before = self.saved["id"]
        self._arrive(
            self._call("POST", self.page.url, data=self.grades | {"csrfmiddlewaretoken": self.token})
        )
        assert self.saved["id"] != before, "The grades were refused."

    def weight(self):
        """The bytes of the page's JavaScript and CSS, with every module that they import."""
        sizes, wanted = {}, [urljoin(self.site, path) for path in LINKED.findall(self.page.text)]
        assert wanted, "The page links to no script or style."
        while wanted:
            if (address := wanted.pop()) not in sizes:
                file = self._call("GET", address)
                sizes[address] = len(file.content)
                wanted += [urljoin(address, path) for path in IMPORTED.findall(file.text)]
        return sum(sizes.values())


class OneOfMany(Clinician):
    """It spares `requests`, which would take a large share of the cores that the server is measured on."""

    def _call(self, method, address, headers=(), **content):
        headers, body = dict(headers), None
        if "json" in content:
            headers["Content-Type"], body = "application/json", json.dumps(content["json"]).encode()
        elif "data" in content:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
            body = urlencode(content["data"]).encode()
        headers["Cookie"] = "; ".join(map("=".join, self.cookies.items()))
        with closing(HTTPConnection(urlsplit(self.site).netloc, timeout=60)) as http:
            http.request(method, address, body, headers)
            reply = http.getresponse()
            text = reply.read().decode()
        for line in reply.headers.get_all("Set-Cookie", ()):
            name, _, self.cookies[name] = line.partition(";")[0].partition("=")
            if "Max-Age=0" in line:
                del self.cookies[name]
        if reply.status == 302:
            return self._call("GET", reply.headers["Location"])
        assert reply.status == 200, f"The server answered {reply.status}."
        return SimpleNamespace(url=address, text=text)
