"""Taking one picture, and finding those that a page of the manual shows."""

import re

from tests.servers import ROOT

FOLDER = ROOT / "docs" / "pictures"
WINDOW = {"width": 1200, "height": 720}
A4 = {"width": 794, "height": 1123}
# The walk's own guidance and passing thanks are no part of a screen. The line that credits a model stays.
# The font is named, since some machines' own is so wide that it crowds every screen.
TIDY = """() => {
  for (const node of document.querySelectorAll(".guide, .ways-back, [data-submitted]")) node.hidden = true;
  document.body.style.fontFamily = "'Noto Sans', Arial, sans-serif";
  for (const pane of [window, ...document.querySelectorAll(".working")]) pane.scrollTo(0, 0);
}"""
END_OF_CONTENT = "Math.ceil(document.querySelector('main').getBoundingClientRect().bottom)"


def shown_by(page):
    return set(re.findall(r"pictures/([\w-]+)\.png", page.read_text(encoding="utf-8")))


class Camera:
    def __init__(self, folder):
        self.folder, self.taken = folder, set()

    def take(self, page, name, height=WINDOW["height"]):
        """The top of the page, as far as it has anything to show."""
        page.wait_for_load_state()
        page.set_viewport_size({**WINDOW, "height": height})
        page.mouse.move(0, 0)
        page.evaluate(TIDY)
        clip = {"x": 0, "y": 0, **WINDOW, "height": min(height, page.evaluate(END_OF_CONTENT))}
        page.screenshot(path=self.folder / f"{name}.png", clip=clip, animations="disabled")
        page.evaluate(
            "for (const node of document.querySelectorAll('.guide, .ways-back')) node.hidden = false"
        )
        page.set_viewport_size(WINDOW)
        self.taken.add(name)

    def take_first_sheet(self, page, document, name):
        """The first sheet of a document that is made for printing."""
        sheet = page.context.browser.new_page(viewport=A4)
        sheet.emulate_media(media="print")
        sheet.set_content(document)
        sheet.add_style_tag(content=".first-page { padding: 15mm; }")  # the paper's margins
        sheet.locator(".first-page").screenshot(path=self.folder / f"{name}.png")
        sheet.close()
        self.taken.add(name)
