"""The labels that a session can be given before it becomes a case."""

from collections.abc import Mapping

from django.utils.translation import gettext as _

from benchmark.formats.fields import LANGUAGE
from reviewer.projects import taxonomy
from reviewer.projects.errors import refuse_if_any
from reviewer.projects.models import Project
from reviewer.rubrics.cases.search import LABELS


def is_offered(project: Project, name: str, value: str) -> bool:
    if name == "language":
        return value in taxonomy.known_languages()
    return name in LABELS and value in dict(taxonomy.choices(project, name))


def checked(project: Project, labels: Mapping[str, str]) -> dict[str, str]:
    """Those that are not empty. A person may name any language."""
    given = {name: value for name, value in labels.items() if value}
    refuse_if_any(
        [
            _("The project has no label “%(key)s”.") % {"key": value[:100]}
            for name, value in given.items()
            if not (
                is_offered(project, name, value) or (name == "language" and LANGUAGE.fullmatch(value[:100]))
            )
        ]
    )
    return given
