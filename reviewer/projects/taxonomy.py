"""A project's axes, acuities, personas and themes, and the names of languages."""

import tomllib
from typing import TypedDict

from django.conf.locale import LANG_INFO
from django.utils.translation import gettext as _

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


class Term(TypedDict):
    key: str
    label: str
    description: str


def preset(name: str) -> dict[str, list[Term]]:
    """The terms for each of "axis", "acuity", "persona" and "theme"."""
    presets = FIXTURES / "presets"
    tables = [
        tomllib.loads((presets / f"{file}.toml").read_text(encoding="utf-8")) for file in ("every", name)
    ]
    return {
        kind: [
            Term(key=key, label=label, description=description) for key, (label, description) in terms.items()
        ]
        for table in tables
        for kind, terms in table.items()
    }


def terms(project: Project, kind: str) -> list[Term]:
    found: list[Term] = project.taxonomy[kind]
    return found


def choices(project: Project, kind: str) -> list[tuple[str, str]]:
    return [(term["key"], term["label"]) for term in terms(project, kind)]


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
