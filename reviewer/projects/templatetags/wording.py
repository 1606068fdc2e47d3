"""`{% trans %}`, made cheaper for plain wording. A work page has about seventy of them."""

from django.template import Context, Library, Node
from django.template.base import Parser, Token
from django.templatetags.i18n import do_translate
from django.utils.translation import gettext

register = Library()


class PlainWording(Node):
    """Like any literal in a template, it is not escaped."""

    child_nodelists = ()

    def __init__(self, text: str) -> None:
        self.text = text

    def render(self, context: Context) -> str:
        return gettext(self.text)


@register.tag
def trans(parser: Parser, token: Token) -> Node:
    """Anything but one quoted text, without a percent sign, is left to Django's tag."""
    _name, *arguments = token.split_contents()
    if len(arguments) == 1:
        wording = parser.compile_filter(arguments[0])
        if isinstance(wording.var, str) and not wording.filters and "%" not in wording.var:
            return PlainWording("".join(wording.var))  # a bare `str`, which `gettext` is quicker with
    return do_translate(parser, token)
