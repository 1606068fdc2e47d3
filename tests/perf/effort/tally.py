"""A person at a page, whose every key, tap, page load and pixel of scrolling is counted."""

from collections import Counter

# The distance that every pane has moved since the last call, whether the person or the page moved it.
SCROLLED = """() => {
  const isFirst = !window.positions;
  window.positions ??= new WeakMap();
  let distance = 0;
  for (const node of document.querySelectorAll("html, main :is(section, div, details, dialog, legend)")) {
    distance += Math.abs(node.scrollTop - (positions.get(node) ?? 0));
    positions.set(node, node.scrollTop);
  }
  return isFirst ? 0 : distance;
}"""
# Scroll as little as brings each paragraph into view, in order.
READ = f"""(nodes) => {{
  const scrolled = {SCROLLED};
  let distance = 0;
  for (const node of nodes) {{
    const blocks = node.querySelectorAll("p, li:not(:has(li, p))");
    for (const block of blocks.length ? blocks : [node]) {{
      if (!block.checkVisibility()) continue;
      block.scrollIntoView({{block: "nearest"}});
      distance += scrolled();
    }}
  }}
  return distance;
}}"""
WORDS = """() => {
  const isClipped = (n) => n && (getComputedStyle(n).clipPath !== "none" || isClipped(n.parentElement));
  const isShown = (node) => node.checkVisibility() && !isClipped(node);
  const texts = [...document.querySelectorAll("main textarea")].filter(isShown).map((box) => box.value);
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  for (let text; (text = walker.nextNode()); ) if (isShown(text.parentElement)) texts.push(text.data);
  return texts.join(" ").match(/[\\p{L}\\p{N}]\\S*/gu)?.length ?? 0;
}"""
# The height that the page would have if its working pane did not scroll by itself.
HEIGHT = """() => {
  const pane = document.querySelector(".working");
  return document.documentElement.scrollHeight + pane.scrollHeight - pane.clientHeight;
}"""


class Person:
    def __init__(self, page, pictures):
        self.page, self.pictures, self.counts = page, pictures, Counter()

    def _scrolled(self, pixels):
        self.counts["screens scrolled"] += pixels / self.page.viewport_size["height"]

    def _settle(self):
        self._scrolled(self.page.evaluate(SCROLLED))

    def arrive(self, path):
        self.page.goto(path)
        self.counts["page loads"] += 1
        self._settle()

    def read(self, what):
        self._scrolled(what.evaluate_all(READ))

    def type(self, words):
        """A criterion's own words cost the same on any screen, and are counted apart from the keys."""
        self.counts["characters typed"] += len(words)
        self.page.keyboard.insert_text(words)
        self._settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.counts["keys"] += 1
            self._settle()

    def tap(self, what):
        what.evaluate("node => node.scrollIntoView({block: 'nearest'})")
        self._settle()
        what.click()
        self.counts["pointer actions"] += 1
        self._settle()

    def choose(self, drop_down, **option):
        """One tap opens a list, and another picks from it."""
        drop_down.evaluate("node => node.scrollIntoView({block: 'nearest'})")
        drop_down.select_option(**option)
        self.counts["pointer actions"] += 2
        self._settle()

    def leave(self, by):
        """Go to the next page, by a key's name or a tap. A page's words are counted as it is left."""
        if not isinstance(by, str):
            by.evaluate("node => node.scrollIntoView({block: 'nearest'})")
        self._settle()
        self.counts["words shown"] += self.page.evaluate(WORDS)
        with self.page.expect_navigation():
            self.page.keyboard.press(by) if isinstance(by, str) else by.click()
        self.counts["keys" if isinstance(by, str) else "pointer actions"] += 1
        self.counts["page loads"] += 1
        self._settle()

    def decide(self, decisions=1):
        self.counts["decisions"] += decisions

    def height(self):
        return self.page.evaluate(HEIGHT) / self.page.viewport_size["height"]

    def picture(self, name):
        if self.pictures:
            self.page.screenshot(path=self.pictures / f"{name}-{self.page.viewport_size['width']}.png")
