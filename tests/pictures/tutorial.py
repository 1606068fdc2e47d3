"""Following docs/tutorial.md by its own words, so that it cannot name what the product lacks.

An instruction is one of the phrases in `Reader.PHRASES`. Any other bold text, quoted line or percentage
must be on the screen at that point.
"""

import re

from playwright.sync_api import expect

from tests.pictures import grading
from tests.servers import ROOT, eventually

PAGE = ROOT / "docs" / "tutorial.md"
PASSWORD = "for practice only"
BOLD, CODE = r"\*\*([^*]+)\*\*", r"`([^`]+)`"


class Reader:
    PHRASES = {
        "serve": r"```sh\s+CONSILIUM_DATA=\S+ python manage.py (\w+)\s+```",
        "open_link": r"Open the link that it prints",
        "fill_in": rf"Fill in {BOLD},\s+{BOLD}\s+and\s+{BOLD}",
        "choose": rf"[Cc]hoose\s+{BOLD}",
        "type": rf"[Tt]ype\s+{CODE}\s+in\s+{BOLD}",
        "tick": rf"[Tt]ick\s+{BOLD}",
        "download": rf"[Dd]ownload\s+{BOLD}",
        "save": rf"[Ss]ave it with\s+{BOLD}",
        "attach": rf"[Aa]ttach\s+{CODE}\s+under\s+{BOLD}",
        "grade": r"Grade all (\d+) answers",
        "picture": r"!\[[^]]*\]\(pictures/([\w-]+)\.png\)",
        "see": BOLD,
        "see_line": r"(?m:^> (.+))",
        "see_figure": r"(\d[\d.]*%)",
    }

    def __init__(self, site, page, camera, patience=None):
        """`patience` is how many milliseconds to wait for a text, if not the usual."""
        self.site, self.page, self.camera, self.patience = site, page, camera, patience

    def follow(self, text):
        any_phrase = "|".join(f"(?P<{name}>{phrase})" for name, phrase in self.PHRASES.items())
        for found in re.finditer(any_phrase, text):
            words = re.match(self.PHRASES[found.lastgroup], found[0]).groups()
            try:
                getattr(self, found.lastgroup)(*(" ".join(word.split()) for word in words))
            except Exception as error:
                error.add_note(f"The tutorial says: {found[0]}")
                raise

    def serve(self, command):
        self.site.serve(command)

    def open_link(self):
        self.page.goto(eventually(lambda: re.search(r"http\S+/setup/\S+", self.site.output("serve")))[0])

    def fill_in(self, *labels):
        for value, label in zip(("Newcomer", "newcomer@site.test", PASSWORD), labels, strict=True):
            self.type(value, label)

    def _control(self, name):
        link, button = (self.page.get_by_role(role, name=name, exact=True) for role in ("link", "button"))
        return link.or_(button).first

    def _field(self, label):
        """The tutorial may leave off the end of a long label."""
        return self.page.get_by_label(re.compile(rf"^\s*{re.escape(label)}"))

    def choose(self, name):
        with self.page.expect_navigation():
            self._control(name).click()

    def type(self, value, label):
        self._field(label).fill(value)

    def tick(self, label):
        self._field(label).check()

    def download(self, name):
        with self.page.expect_download() as download:
            self._control(name).click()
        download.value.save_as(self.site.folder / "downloads" / download.value.suggested_filename)

    save = download

    def attach(self, file, label):
        self._field(label).set_input_files(self.site.folder / "downloads" / file)

    def grade(self, answers):
        grading.grade(self.page, int(answers))

    def picture(self, name):
        expect(self.page.locator("[data-live]")).to_have_count(0)
        is_work = self.page.locator("main.work").count()  # such a screen fills any height, however empty
        self.camera.take(self.page, name, height=500 if is_work else 820)

    def see(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible(timeout=self.patience)

    see_line = see

    def see_figure(self, figure):
        self.see(re.compile(rf"(?<![\d.]){re.escape(figure)}"))


def follow(site, page, camera):
    Reader(site, page, camera).follow(PAGE.read_text(encoding="utf-8"))
