"""A clinician's browser, as far as the server can tell. It reconnects for each call, as the peers' do."""

import json
import re
from urllib.parse import urljoin

import requests

LINKED = re.compile(r'<(?:script|link)[^>]* (?:src|href)="([^"]+\.(?:js|css))"')
IMPORTED = re.compile(r'(?m)^(?:import .*from |import |@import )"([^"]+)"')


class Clinician:
    def __init__(self, site, cookies):
        self.site, self.http = site, requests.Session()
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
        body = {"content": {"fields": self.grades}, "revision": self.saved["revision"], "tab": "benchmark"}
        self._call("POST", self.saved["url"], json=body, headers={"X-CSRFToken": self.token})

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
