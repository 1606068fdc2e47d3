"""Reading cases and editions."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from django.shortcuts import get_object_or_404
from ninja import Query
from pydantic import Field

from reviewer.api.auth import Call, route
from reviewer.api.exposure import disclose
from reviewer.api.idempotency import Outcome, once
from reviewer.api.schemas import Consent, Line, Page, Paging, Sent, Shape, page
from reviewer.portal.exports import catalogue
from reviewer.projects import models
from reviewer.projects.models import CaseVersion, Member, Role, Stage
from reviewer.projects.permissions import READERS, require
from reviewer.rubrics import models as rubrics
from reviewer.rubrics.cases import search, versions
from reviewer.rubrics.editions import actions as edition_actions
from reviewer.rubrics.editions.counts import IS_PRIVATE, counts_of
from reviewer.rubrics.reports import two_person
from reviewer.rubrics.shared.visibility import sees_points
from reviewer.rubrics.visibility import visible_cases
from reviewer.work import blinding
from reviewer.work.models import Secret

TAG = "Cases"


class Message(Sent):
    role: Literal["system", "developer", "user", "assistant"]
    content: str


class Criterion(Shape):
    position: int
    """From 1."""
    text: str
    points: int
    axis: str


class Case(Shape):
    """A label that is unknown is empty."""

    id: str
    """The id that it was loaded with."""
    stage: Stage
    messages: list[Message]
    criteria: list[Criterion] | None
    """Empty until it has a rubric, and null while your own blind work hides that."""
    is_two_person: bool
    """Its rubric is labelled “Two clinicians, no third-party adjudication”."""
    acuity: str
    persona: str
    language: str
    theme: str
    prior_context: bool | None
    tags: list[str]
    is_holdout: bool
    variant_of: str
    """The id of its original, if it is a variant."""
    canary: str
    """Keep it with any copy, so that the case can be kept out of training data."""


class Edition(Shape):
    number: int
    name: str
    hash: str
    size: int
    """The cases that were frozen."""
    holdouts: int
    """Those that are private, whether they were marked before the freeze or after it. None is erased."""
    erased: int
    """Those whose text has been erased since. No download has them."""
    public_size: int
    """The rest, which the public download holds."""
    frozen_at: datetime


class NewEdition(Sent):
    name: Annotated[Line, Field(max_length=120)] = ""


class CasePaging(Paging, Consent):
    holdouts: bool = False
    """Include private holdouts. For managers and auditors."""


class CaseFilter(CasePaging):
    id: str = ""
    stage: Stage | None = None
    acuity: str = ""
    """For this and the other labels, “unknown” finds cases that have none."""
    persona: str = ""
    language: str = ""
    theme: str = ""
    tag: str = ""
    q: str = ""
    """Words in the id or the conversation."""


def _holdouts(member: Member, asked: CasePaging) -> bool:
    """As in an export."""
    if asked.holdouts:
        require(member, *catalogue.FLAG_ROLES["holdouts"])
    return asked.holdouts


def _cases(
    member: Member,
    asked: Consent,
    rows: Sequence[tuple[models.Case, CaseVersion, UUID | None, Mapping[str, Any]]],
) -> list[Case]:
    """From each case with its wording, its rubric's id and its labels."""
    hidden = set(blinding.hidden_cases(member, Secret.RUBRIC, Secret.POINTS))
    if not sees_points(member):  # a standing criterion has the same points in the case that they are grading
        in_page = rubrics.RubricEntry.objects.filter(rubric__in=[row[2] for row in rows if row[2]])
        hidden.update(in_page.exclude(standing=None).values_list("rubric__case", flat=True))
    shown = {case.id: rubric for case, _, rubric, _ in rows if rubric and case.id not in hidden}
    disclose(member, blinding.of_cases(Secret.RUBRIC, shown), accepted=asked.accept_exposure)
    entries = versions.entries_by_rubric(shown.values())
    criteria = {
        case: [Criterion(position=e.position, text=e.text, points=e.points, axis=e.axis) for e in entries[id]]
        for case, id in shown.items()
    }
    of_two = two_person.ids_in(member.project_id)
    return [
        Case(
            id=case.key,
            stage=Stage(case.stage),
            messages=[Message(role=m["role"], content=m["content"]) for m in version.messages],
            criteria=None if case.id in hidden else criteria.get(case.id, []),
            is_two_person=rubric in of_two,
            canary=version.canary or member.project.canary,
            **labels,
        )
        for case, version, rubric, labels in rows
    ]


@route(TAG, "GET /cases", Page[Case], *READERS)
def list_cases(request: Call, asked: Query[CaseFilter]) -> Page[Case]:
    """The cases as they stand, each with its conversation and its current rubric."""
    member = request.member
    filters = {name: getattr(asked, name) or "" for name in ("stage", *search.LABELS, "tag", "q")}
    found = search.matching(visible_cases(member), filters).select_related("family")
    found = found if _holdouts(member, asked) else found.filter(is_holdout=False)

    def shown(cases: Sequence[models.Case]) -> list[Case]:
        wordings = {v.case_id: v for v in versions.current_versions(member.project).filter(case__in=cases)}
        ids = dict(versions.current_rubrics(member.project).filter(case__in=cases).values_list("case", "id"))
        rows = [
            (
                c,
                wordings[c.id],
                ids.get(c.id),
                vars(c.labels) | {"is_holdout": c.is_holdout, "variant_of": c.family.key if c.family else ""},
            )
            for c in cases
        ]
        return _cases(member, asked, rows)

    return page(request, found.filter(key=asked.id) if asked.id else found, asked, shown)


def _editions(editions: Sequence[rubrics.Edition]) -> list[Edition]:
    counts = counts_of(editions)
    return [
        Edition(
            number=edition.number,
            name=edition.name,
            hash=edition.hash,
            size=edition.size,
            holdouts=counts[edition.id].holdouts,
            erased=counts[edition.id].erased,
            public_size=counts[edition.id].public,
            frozen_at=edition.frozen_at,
        )
        for edition in editions
    ]


def the_edition(member: Member, number: int) -> rubrics.Edition:
    return get_object_or_404(rubrics.Edition, project=member.project, number=number)


@route(TAG, "GET /editions", Page[Edition], *READERS)
def list_editions(request: Call, asked: Query[Paging]) -> Page[Edition]:
    """Frozen sets of cases with their rubrics."""
    frozen = rubrics.Edition.objects.filter(project=request.member.project).order_by("number")
    return page(request, frozen, asked, _editions)


@route(TAG, "POST /editions", Edition, Role.MANAGER, Role.AUDITOR)
def freeze_edition(request: Call, body: NewEdition) -> Edition:
    """Freeze every case's current rubric, or return the edition that holds exactly those already."""

    def write() -> Outcome:
        return Outcome(
            {"edition": str(edition_actions.freeze_edition(name=body.name, by=request.member).number)}
        )

    return _editions([the_edition(request.member, int(once(request, write).ids["edition"]))])[0]


@route(TAG, "GET /editions/{edition}/cases", Page[Case], *READERS)
def list_edition_cases(request: Call, edition: int, asked: Query[CasePaging]) -> Page[Case]:
    """The conversations, rubrics and labels as they were frozen. An erased case has no text."""
    entries = the_edition(request.member, edition).entries.select_related("case", "rubric__case_version")
    if not _holdouts(request.member, asked):
        entries = entries.exclude(IS_PRIVATE)

    def shown(some: Sequence[rubrics.EditionEntry]) -> list[Case]:
        rows = [
            (
                e.case,
                e.rubric.case_version,
                e.rubric_id,
                e.labels | {"is_holdout": e.is_holdout or e.case.is_holdout, "variant_of": e.variant_of},
            )
            for e in some
        ]
        return _cases(request.member, asked, rows)

    return page(request, entries.order_by("case__position"), asked, shown)
