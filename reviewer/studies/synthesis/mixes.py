"""The mix of conversations that a manager wants, and the one that would fill an edition's thin slices."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, override

from benchmark.formats.records import Labels
from benchmark.scores.scoring import THIN
from benchmark.studies.synthesis import Scenario, draw_style
from reviewer.projects import taxonomy
from reviewer.projects.models import TEEN, Project
from reviewer.rubrics.editions.datasheet import lengths_in
from reviewer.rubrics.models import Edition

T = TypeVar("T")
MAX_PROPOSED = 12
# By the data sheet's bands of user messages.
LENGTHS = {"1": (1, 1), "2–3": (2, 3), "4–5": (4, 5), "6+": (6, 8)}
LENGTH_LABELS = {
    "1": gettext_lazy("1 user message"),
    "2–3": gettext_lazy("2 or 3 user messages"),
    "4–5": gettext_lazy("4 or 5 user messages"),
    "6+": gettext_lazy("6 to 8 user messages"),
}


@dataclass(frozen=True)
class Group:
    """An empty acuity, persona, length or prior context is an even mix. An empty theme is the brief's."""

    size: int
    language: str = "en"
    acuity: str = ""
    persona: str = ""
    theme: str = ""
    length: str = ""
    prior_context: str = ""  # "true" or "false"
    briefs: Sequence[str] = ()


def _evenly(options: Sequence[T], chance: random.Random) -> Iterator[T]:
    """Each comes once before any comes again, in a new order each time, so that no two labels go together."""
    while True:
        yield from chance.sample(options, len(options))


def _described(project: Project, kind: str, key: str) -> str:
    terms = (term for term in taxonomy.terms(project, kind) if term["key"] == key)
    return next((". ".join(filter(None, [term["label"], term["description"]])) for term in terms), "")


def draw(project: Project, group: Group, chance: random.Random) -> Iterator[tuple[Labels, Scenario]]:
    everything = {
        "acuity": list(dict(taxonomy.choices(project, "acuity"))),
        "persona": list(dict(taxonomy.choices(project, "persona"))),
        "length": list(LENGTHS),
        "prior_context": ["true", "false"],
    }
    decks = [
        _evenly([chosen] if (chosen := getattr(group, name)) else options, chance)
        for name, options in everything.items()
    ]
    briefs = _evenly(group.briefs, chance)
    with override(None):  # prompts are in English, whatever the manager reads
        language = taxonomy.language_name(group.language)
    for _number in range(group.size):
        acuity, persona, length, prior = map(next, decks)
        scenario = Scenario(
            brief=next(briefs),
            persona=_described(project, "persona", persona),
            acuity=_described(project, "acuity", acuity),
            theme=_described(project, "theme", group.theme),
            language=language,
            style=draw_style(chance),
            length=chance.randint(*LENGTHS[length]),
            has_prior_context=prior == "true",
            age=chance.randint(13, 17) if persona == TEEN else None,
        )
        yield Labels(acuity, persona, group.language, group.theme, prior == "true"), scenario


@dataclass(frozen=True)
class Gap:
    """A slice with `have` cases, and the group that would bring it to `THIN`."""

    name: str
    have: int
    group: Group


def thin_slices(edition: Edition) -> list[Gap]:
    """The thinnest first. Each group fixes only what is thin, so that its cases vary in all else."""
    project = edition.project
    rows = [
        {**row, "prior_context": {True: "true", False: "false", None: ""}[row["prior_context"]]}
        for row in edition.entries.values_list("labels", flat=True)
    ]
    counts = {
        kind: Counter(row[kind] for row in rows if row[kind])
        for kind in ("acuity", "persona", "language", "theme", "prior_context")
    }
    counts["length"] = lengths_in(edition)
    expected = {kind: list(dict(taxonomy.choices(project, kind))) for kind in ("acuity", "persona")}
    expected |= {"prior_context": ["true", "false"], "length": list(LENGTHS)}
    usual = next((code for code, _n in counts["language"].most_common()), "en")

    def gap(have: int, **fixed: Any) -> Gap:
        names = (
            str(LENGTH_LABELS[key]) if kind == "length" else taxonomy.label(project, kind, key)
            for kind, key in fixed.items()
        )
        return Gap(_(", ").join(names), have, Group(THIN - have, **{"language": usual, **fixed}))

    # Where no case has a label, nothing is known to be thin.
    gaps = [
        gap(counted[key], **{kind: key})
        for kind, counted in counts.items()
        for key in expected.get(kind, sorted(counted))
        if counted and counted[key] < THIN
    ]
    pairs = Counter((row["persona"], row["acuity"]) for row in rows)
    gaps += [
        gap(pairs[persona, acuity], persona=persona, acuity=acuity)
        for persona in expected["persona"]
        for acuity in expected["acuity"]
        if pairs[persona, acuity] < THIN <= min(counts["persona"][persona], counts["acuity"][acuity])
    ]
    return sorted(gaps, key=lambda found: found.have)
