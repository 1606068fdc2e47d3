"""A file's labels and axes, in the project's own terms."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from django.utils.translation import gettext as _

from benchmark.formats.labels import likeness
from benchmark.notices import some_of
from reviewer.projects import taxonomy
from reviewer.projects.models import Project


def speller(project: Project, kind: str) -> Callable[[str], str]:
    """A person types a term as the project shows it, and not as its key."""
    terms = taxonomy.terms(project, kind)
    keys = {likeness(term[name]): term["key"] for name in ("label", "key") for term in terms}
    own = {"", *(term["key"] for term in terms)}
    return lambda word: word if word in own else keys.setdefault(likeness(word), word)


def unknown(project: Project, place: str, acuities: Iterable[str], personas: Iterable[str]) -> list[str]:
    """Routing protects people by acuity and persona, so a word that it does not know is never let in."""
    message = _("%(place)s: the %(kind)s “%(value)s” is not one of %(keys)s.")
    problems = []
    for kind, name, values in (("acuity", _("urgency"), acuities), ("persona", _("persona"), personas)):
        terms = taxonomy.terms(project, kind)
        keys = [term["key"] for term in terms]
        # A benchmark's own format takes only the keys, and a page shows only the labels.
        named = [f"{term['key']} ({term['label']})" for term in terms] if kind == "acuity" else keys
        problems += [
            message % {"place": place, "kind": name, "value": value, "keys": some_of(named)}
            for value in values
            if value and value not in keys
        ]
    return problems


@dataclass(frozen=True)
class NewTerms:
    """The keys that a file uses and its project lacks."""

    axes: list[str]
    themes: list[str]

    @classmethod
    def among(cls, project: Project, axes: Iterable[str], themes: Iterable[str]) -> "NewTerms":
        def lacking(kind: str, used: Iterable[str]) -> list[str]:
            return sorted(set(used) - {"", *(term["key"] for term in taxonomy.terms(project, kind))})

        return cls(lacking("axis", axes), lacking("theme", themes))

    @property
    def notices(self) -> list[str]:
        told = (
            (self.axes, _("These aspects of care were added to the project: %(keys)s.")),
            (self.themes, _("These themes were added to the project: %(keys)s.")),
        )
        return [notice % {"keys": some_of(keys)} for keys, notice in told if keys]

    def store(self, project: Project) -> None:
        if self.axes or self.themes:
            project.taxonomy["axis"] += map(taxonomy.new_term, self.axes)
            project.taxonomy["theme"] += map(taxonomy.new_term, self.themes)
            project.save(update_fields=["taxonomy"])
