"""The two ways in which an action says no."""

from django.http import Http404
from django_stubs_ext import StrOrPromise

from benchmark.formats.fields import at_most
from benchmark.notices import shortened


class Refused(Exception):
    """The action cannot be done as asked. Each of `problems` tells the person what to do."""

    def __init__(self, *problems: StrOrPromise) -> None:
        self.problems = [shortened(str(problem)) for problem in problems]
        super().__init__("\n".join(self.problems))


class NotPermitted(Http404):
    """The actor may not do this, or know that it exists."""


def refuse_if_any(problems: list[str]) -> None:
    """Of a long list, the first are told and the rest counted."""
    if problems:
        raise Refused(*at_most(problems))
