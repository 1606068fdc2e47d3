"""Markdown as HTML, within a budget. Past it, a text is shown whole, as it was written.

A few thousand characters can stand for a million cells of a table. The budget counts the parser's steps, and
not seconds, so that everyone is shown a text in the same way however busy the server is.
"""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from django.core.signals import request_finished, request_started
from django.dispatch import receiver
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

STEPS_A_TEXT = 50_000
STEPS_A_PAGE = 150_000
LONGEST = 100_000  # characters
DEEPEST = 40  # quotations and lists inside each other. From 100, the parser would leave the text out.
CHARACTERS_A_STEP = 25


class _OverBudgetError(Exception):
    pass


@dataclass
class _Budget:
    steps: int

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise _OverBudgetError


def _count_step(state: StateBlock | StateInline, *_others: object) -> bool:
    """A rule that matches nothing. It charges for being tried, and for each token made since it last was."""
    seen_in, seen = state.env["seen"]
    made = len(state.tokens) - (seen if seen_in is state.tokens else 0)
    state.env["seen"] = state.tokens, len(state.tokens)
    state.env["budget"].spend(1 + made)
    return False


def _count_line(state: StateBlock, line: int, *_others: object) -> bool:
    if state.level > DEEPEST:
        raise _OverBudgetError
    state.env["budget"].spend((state.eMarks[line] - state.bMarks[line]) // CHARACTERS_A_STEP)
    return _count_step(state)


def _count_last_tokens(state: StateInline) -> None:
    _count_step(state)


class _Renderer(RendererHTML):
    def renderToken(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        token = tokens[idx]
        if token.type.startswith("heading"):  # a quoted heading is not a heading of our page
            token.tag = "p"
            token.attrs = {"class": "heading"} if token.nesting == 1 else {}
        token.attrs.pop("style", None)
        # Each paragraph takes its direction from its own text, and a list from its first item.
        if token.nesting == 1 and token.block and token.level == 0:
            token.attrs["dir"] = "auto"
        return super().renderToken(tokens, idx, options, env)


# Links and images stay as they were typed: nothing loads, and a grader sees the real address.
_parser = MarkdownIt("js-default", {"breaks": True}, renderer_cls=_Renderer).disable(
    ["link", "image", "autolink", "reference"]
)
# `alt` has it tried on each further line of a paragraph, quotation, list or table too.
_parser.block.ruler.before("table", "budget", _count_line, {"alt": ["paragraph", "blockquote", "list"]})
_parser.inline.ruler.before("text", "budget", _count_step)
_parser.inline.ruler2.before("balance_pairs", "budget", _count_last_tokens)

_of_page: ContextVar[_Budget | None] = ContextVar("markdown_budget", default=None)


@receiver(request_started)
def _open_page(**_details: object) -> None:
    _of_page.set(_Budget(STEPS_A_PAGE))


@receiver(request_finished)
def _close_page(**_details: object) -> None:
    _of_page.set(None)


def _as_written(text: str) -> SafeString:
    note = _("This is too much to format, so it is shown as it was written.")
    return format_html('<p class="help">{}</p><p class="text" dir="auto">{}</p>', note, text)


def _within(budget: _Budget, text: str) -> SafeString:
    if len(text) > LONGEST:
        return _as_written(text)
    try:
        budget.spend(len(text) // CHARACTERS_A_STEP)
        return SafeString(_parser.render(text, {"budget": budget, "seen": (None, 0)}))
    except _OverBudgetError:
        return _as_written(text)


def markdown(text: str) -> SafeString:
    """The same for the same text, whatever else is on the page."""
    return _within(_Budget(STEPS_A_TEXT), text)


def markdown_on_page(text: str) -> SafeString:
    """The `markdown` filter. All the texts of one request share a budget too."""
    page = _of_page.get() or _Budget(STEPS_A_PAGE)
    allowed = max(0, min(STEPS_A_TEXT, page.steps))
    own = _Budget(allowed)
    html = _within(own, text)
    page.steps -= allowed - own.steps
    return html
