"""A project's axes, acuities, personas and themes, and what pages call them and the languages.

Pages say "urgency" for acuity, and "aspect of care" for axis. What is stored or exported keeps the keys.
"""

import tomllib
from functools import cache
from typing import TypedDict

from django.conf.locale import LANG_INFO
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.scores.scoring import UNKNOWN
from reviewer.folders import FIXTURES
from reviewer.projects.models import Project

# Offered first, beside a project's own: the languages of MentalHealthBench.
COMMON_LANGUAGES = ("en", "es", "hi", "ar", "pt", "de", "id", "it", "fa", "tr", "zh")
_LANGUAGES = {code: info["name"] for code, info in LANG_INFO.items() if "-" not in code and "name" in info}
_LANGUAGES |= {
    "zh": "Chinese",
    "am": "Amharic",
    "gu": "Gujarati",
    "ha": "Hausa",
    "tl": "Tagalog",
    "yo": "Yoruba",
}
_TITLES = {
    "acuity": gettext_lazy("Urgency"),
    "persona": gettext_lazy("Who is asking"),
    "language": gettext_lazy("Language"),
    "theme": gettext_lazy("Theme"),
    "prior_context": gettext_lazy("Prior context"),
    "tag": gettext_lazy("Tag"),
    "axis": gettext_lazy("Aspect of care"),
}


class Term(TypedDict):
    key: str
    label: str
    description: str


def preset(name: str) -> dict[str, list[Term]]:
    """The terms for each of "axis", "acuity", "persona" and "theme"."""
    return _terms_in("every") | _terms_in(name)


def _terms_in(file: str) -> dict[str, list[Term]]:
    table = tomllib.loads((FIXTURES / "presets" / f"{file}.toml").read_text(encoding="utf-8"))
    return {
        kind: [
            Term(key=key, label=label, description=description) for key, (label, description) in terms.items()
        ]
        for kind, terms in table.items()
    }


@cache
def _urgencies() -> dict[str, Term]:
    return {term["key"]: term for term in _terms_in("every")["acuity"]}


def terms(project: Project, kind: str) -> list[Term]:
    stored: list[Term] = project.taxonomy[kind]
    if kind == "acuity":
        # A project keeps the labels that it was created with, but the manual has one name for each urgency.
        return [_urgencies().get(term["key"], term) for term in stored]
    return stored


def choices(project: Project, kind: str) -> list[tuple[str, str]]:
    """For a form. Someone who must choose an urgency is told where "Serious" ends."""
    in_full = {"high_acuity": _("Serious but not an emergency")} if kind == "acuity" else {}
    return [(term["key"], in_full.get(term["key"], term["label"])) for term in terms(project, kind)]


def title(kind: str) -> str:
    """What a page calls the label itself, in a heading or beside a field."""
    return str(_TITLES[kind])


def new_term(key: str) -> Term:
    return Term(key=key, label=key.replace("_", " ").capitalize(), description="")


def label(project: Project, kind: str, key: str) -> str:
    if key in ("", UNKNOWN):
        return _("Unknown")
    if kind == "language":
        return language_name(key)
    if kind == "prior_context":
        return _("With prior context") if key == "true" else _("Without prior context")
    return next((term["label"] for term in terms(project, kind) if term["key"] == key), key)


def base_language(code: str) -> str:
    """Someone who reads "pt" reads "pt-br"."""
    return code.partition("-")[0]


def language_name(code: str) -> str:
    name = _(_LANGUAGES[base_language(code)]) if base_language(code) in _LANGUAGES else None
    return code if name is None else name if code == base_language(code) else f"{name} ({code})"


def known_languages() -> list[str]:
    return sorted(_LANGUAGES, key=language_name)
