"""What the Write screen is given to save typing: cues to each axis, and lines that the writer may pick."""

import functools
import tomllib
from collections.abc import Sequence
from string import ascii_lowercase

from django.db.models import Exists, OuterRef

from benchmark.rubrics.sharing import cluster_in_words
from reviewer.folders import FIXTURES
from reviewer.projects import families, taxonomy
from reviewer.projects.models import Member, Project
from reviewer.rubrics.models import Draft, DraftCriterion, SharedCriterion
from reviewer.rubrics.rounds import draft_content
from reviewer.rubrics.shared.visibility import sees_points
from reviewer.work import blinding
from reviewer.work.corrections import uncorrected
from reviewer.work.kinds import Json
from reviewer.work.models import Assignment, Secret

MOST_EARLIER_LINES = 500


@functools.cache
def _cues() -> dict[str, list[str]]:
    return tomllib.loads((FIXTURES / "presets" / "axis_cues.toml").read_text(encoding="utf-8"))


def axes(project: Project) -> list[Json]:
    """Each with its cues, and the key that chooses it: an initial of its label, if one is free."""
    terms = taxonomy.terms(project, "axis")
    free = list(ascii_lowercase)
    found = []
    for term in terms:
        label = term["label"].lower()
        initials = [word[0] for word in label.split() if word != "and"]
        letter = next((letter for letter in [*initials, *label, *free] if letter in free), "")
        free = [other for other in free if other != letter]
        found.append({**term, "letter": letter, "cues": _cues().get(term["key"], [])})
    return found


def earlier_lines(assignment: Assignment) -> list[Json]:
    """The newest first. Lines that they only kept or fixed in a review are someone else's.

    None is from this case or its family, whose old rubric a drafter must not see, or from a case whose rubric
    or points their other work hides.
    """
    member = assignment.member
    on_that_case = blinding.blinding(member, Secret.RUBRIC).filter(case=OuterRef("draft__round__case"))
    other_work = on_that_case.exclude(slot__subject=OuterRef("draft__round"))
    own = (
        DraftCriterion.objects.filter(uncorrected(Draft, "draft"), draft__author=member, original=None)
        .exclude(text="")
        .exclude(draft__round__case__in=families.family_of(assignment.case_id))
        .exclude(draft__round__case__in=blinding.hidden_cases(member, Secret.POINTS))
        .exclude(Exists(other_work))
        .order_by("-draft__submitted_at", "position")
    )
    lines: dict[tuple[str, bool], Json] = {}
    for text, points, axis in own.values_list("text", "points", "axis")[:MOST_EARLIER_LINES]:
        lines.setdefault((text, points < 0), {"text": text, "penalty": points < 0, "axis": axis})
    return list(lines.values())


def shared_lines(criteria: Sequence[SharedCriterion], member: Member) -> list[Json]:
    """While the writer holds an answer to grade, each is offered in both lists, and with no importance."""
    with_points = bool(criteria) and sees_points(member)
    return [
        {"text": shared.text, "axis": shared.axis, "shared": True, "name": cluster_in_words(shared.cluster)}
        | ({"penalty": shared.points < 0, "importance": abs(shared.points)} if with_points else {})
        for shared in criteria
    ]


def setup(lines: Sequence[draft_content.Line], **more: object) -> Json:
    """What `write.js` needs. By default there is no rubric under review, no axis and no earlier line."""
    return {
        "originals": {},
        "flagged": [],
        "axes": [],
        "earlier": [],
        "hints": draft_content.hints_for(lines),
        "limit": draft_content.MAX_CRITERIA,
        **more,
    }
