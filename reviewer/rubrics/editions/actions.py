"""Freezing a set of cases with their rubrics."""

from collections.abc import Callable, Mapping
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, Member, Project, Role, Stage
from reviewer.projects.permissions import lock_project, require
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Edition, EditionEntry, Rubric

FROZEN = EventType("edition.frozen", gettext_lazy("Edition frozen"))
# What later apps do with an edition that was asked for, in the same transaction.
AFTER_FREEZING: dict[str, Callable[[Edition, Member], None]] = {}


def ready(project: Project) -> QuerySet[Rubric]:
    """What an edition would hold."""
    return versions.current_rubrics(project).exclude(case__stage=Stage.WITHDRAWN)


def has_news(project: Project) -> bool:
    """Whether some case's rubric is in no edition."""
    return ready(project).filter(~Exists(EditionEntry.objects.filter(rubric=OuterRef("id")))).exists()


@action
def freeze_edition(
    *, by: Member, name: str = "", including: Mapping[UUID, UUID] | None = None, for_a_run: bool = False
) -> Edition:
    """Freeze every case's current rubric, or return the edition that holds exactly those already.

    `including` maps cases to rubrics that must be in it, as when results were judged on an older one.
    One that is frozen only `for_a_run` sets nothing else off, such as another run of the same name.
    """
    edition = _freeze(by, name, including)
    if not for_a_run:
        for follow in AFTER_FREEZING.values():
            follow(edition, by)
    return edition


def _freeze(by: Member, name: str, including: Mapping[UUID, UUID] | None) -> Edition:
    project = lock_project(by.project_id)
    require(by, Role.MANAGER, Role.AUDITOR)
    chosen = {**dict(ready(project).values_list("case", "id")), **(including or {})}
    if not chosen:
        raise Refused(_("No case has a final rubric yet, so there is nothing to freeze."))
    digests = dict(Rubric.objects.filter(project=project).values_list("id", "digest"))
    everything = Case.objects.filter(project=project).order_by("position").in_bulk()
    cases = [case for case in everything.values() if case.id in chosen]
    originals = {case.id: everything[case.family_id].key for case in cases if case.family_id}

    def content(case: Case) -> list[object]:
        family = [originals[case.id]] if case.id in originals else []
        return [case.key, digests[chosen[case.id]], digest(vars(case.labels)), case.is_holdout, *family]

    # Sorted by id, so that the hash does not depend on the order in which files were loaded.
    hash = digest(sorted(map(content, cases)))
    for edition in Edition.objects.filter(project=project, hash=hash).order_by("-number"):
        if dict(edition.entries.values_list("case", "rubric")) == chosen:
            return edition

    number = Edition.objects.filter(project=project).count() + 1
    edition = Edition.objects.create(
        project=project,
        number=number,
        name=name,
        hash=hash,
        canary=project.canary,
        size=len(cases),
        frozen_by=by,
    )
    entries = (
        EditionEntry(
            project_id=project.id,
            edition_id=edition.id,
            case_id=case.id,
            rubric_id=chosen[case.id],
            labels=vars(case.labels),
            is_holdout=case.is_holdout,
            variant_of=originals.get(case.id, ""),
        )
        for case in cases
    )
    bulk.insert(list(entries))
    FROZEN.log(by, edition.id, number=number, hash=hash, cases=len(cases))
    return edition
