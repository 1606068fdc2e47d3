"""The names that people give to runs, judges and audits."""

from typing import TypeVar

from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _

from benchmark.notices import some_of
from reviewer.projects.errors import Refused
from reviewer.runs.models import MAX_NAME

M = TypeVar("M", bound=Model)


def checked_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise Refused(_("A name is one line of 1 to %(limit)d visible characters.") % {"limit": MAX_NAME})
    return name


def named(rows: "QuerySet[M]", name: str, what: str) -> M:
    """Find a row by name, or say which names there are."""
    if name.isprintable() and (found := rows.filter(name=name.strip()).first()):
        return found
    names = some_of(rows.values_list("name", flat=True)) or _("none")
    message = _("There is no %(what)s “%(name)s”. There are: %(names)s.")
    raise Refused(message % {"what": what, "name": name, "names": names})
