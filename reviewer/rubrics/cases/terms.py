"""A file's labels and axes, in the project's own terms."""

from collections.abc import Callable, Iterable

from django.utils.translation import gettext as _

from benchmark.formats.labels import likeness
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
    for kind, name, values in (("acuity", _("acuity"), acuities), ("persona", _("persona"), personas)):
        keys = [term["key"] for term in taxonomy.terms(project, kind)]
        problems += [
            message % {"place": place, "kind": name, "value": value, "keys": ", ".join(keys)}
            for value in values
            if value and value not in keys
        ]
    return problems


def add(project: Project, axes: Iterable[str], themes: Iterable[str]) -> list[str]:
    """Give the project those that it lacks, and return notices that say so."""
    notices = []
    for kind, used, notice in (
        ("axis", axes, _("These axes were added to the project: %(keys)s.")),
        ("theme", themes, _("These themes were added to the project: %(keys)s.")),
    ):
        if new := sorted(set(used) - {"", *(term["key"] for term in taxonomy.terms(project, kind))}):
            project.taxonomy[kind] += map(taxonomy.new_term, new)
            project.save(update_fields=["taxonomy"])
            notices.append(notice % {"keys": ", ".join(new)})
    return notices
