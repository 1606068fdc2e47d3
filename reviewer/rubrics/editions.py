"""Freezing a set of cases with their rubrics, and writing cases out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from benchmark.formats import healthbench, write_cases
from benchmark.formats.records import CaseRecord, Labels
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, CaseVersion, Member, Role, Stage
from reviewer.projects.permissions import READERS, lock_project, require
from reviewer.rubrics import versions
from reviewer.rubrics.models import Edition, EditionEntry, Rubric
from reviewer.work import blinding
from reviewer.work.models import Secret

FROZEN = EventType("edition.frozen", gettext_lazy("Edition frozen"))
EXPORTED = EventType("cases.exported", gettext_lazy("Cases exported"))


@action
def freeze_edition(*, by: Member, name: str = "", including: Mapping[UUID, UUID] | None = None) -> Edition:
    """Freeze every case's current rubric, or return the edition that holds exactly those already.

    `including` maps cases to rubrics that must be in it, as when results were judged on an older one.
    """
    project = lock_project(by.project_id)
    require(by, Role.MANAGER, Role.AUDITOR)
    current = versions.current_rubrics(project).exclude(case__stage=Stage.WITHDRAWN)
    chosen = {**dict(current.values_list("case", "id")), **(including or {})}
    if not chosen:
        raise Refused(_("No case has a final rubric yet, so there is nothing to freeze."))
    digests = dict(Rubric.objects.filter(project=project).values_list("id", "digest"))
    cases = [case for case in Case.objects.filter(project=project).order_by("position") if case.id in chosen]
    # Sorted by id, so that the hash does not depend on the order in which files were loaded.
    hash = digest(sorted([c.key, digests[chosen[c.id]], digest(vars(c.labels)), c.is_holdout] for c in cases))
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
    EditionEntry.objects.bulk_create(
        EditionEntry(
            project_id=project.id,
            edition_id=edition.id,
            case_id=case.id,
            rubric_id=chosen[case.id],
            labels=vars(case.labels),
            is_holdout=case.is_holdout,
        )
        for case in cases
    )
    FROZEN.log(by, edition.id, number=number, hash=hash, cases=len(cases))
    return edition


def frozen_labels(entry: EditionEntry) -> Labels:
    return Labels(**{**entry.labels, "tags": tuple(entry.labels["tags"])})


def _contents(by: Member, edition: Edition | None) -> Iterator[tuple[Case, CaseRecord]]:
    """An edition's cases, or with none the project's as they stand, with or without a rubric."""
    project = by.project
    cases = Case.objects.filter(project=project).order_by("position")
    if edition:
        entries = {entry.case_id: entry for entry in edition.entries.all()}
        rubrics = Rubric.objects.filter(edition_entries__edition=edition)
        wordings = CaseVersion.objects.filter(id__in=rubrics.values("case_version")).defer("search_text")
    else:
        cases, rubrics = cases.exclude(stage=Stage.WITHDRAWN), versions.current_rubrics(project)
        wordings = versions.current_versions(project)
    rubric_of = {case: (id, round) for case, id, round in rubrics.values_list("case", "id", "round")}
    criteria = versions.entries_by_rubric(rubrics)
    version_of = {version.case_id: version for version in wordings}
    for case in (case for case in cases if case.id in version_of):
        version = version_of[case.id]
        rubric, round = rubric_of.get(case.id, (None, None))
        record = CaseRecord(
            id=case.key,
            messages=version.messages,
            criteria=versions.as_records(criteria[rubric]) if rubric else (),
            labels=case.labels,
            # A row that is only passing through leaves as it came.
            canary=version.canary or (project.canary if round or not version.origin else ""),
            origin=version.origin,
            extra=version.extra,
        )
        if edition:
            # A case that became a holdout after the freeze stays private all the same.
            case.is_holdout |= entries[case.id].is_holdout
            record = replace(record, labels=frozen_labels(entries[case.id]))
        yield case, record


def export_cases(
    *, format: str, by: Member, edition: Edition | None = None, holdouts: bool = False
) -> tuple[list[str], list[str]]:
    """Return the file's lines, and notices about what it lacks."""
    require(by, *READERS, on=edition)
    if holdouts:
        require(by, Role.MANAGER, Role.AUDITOR)
    everything = list(_contents(by, edition))
    chosen = [(case, record) for case, record in everything if holdouts or not case.is_holdout]
    weighted = [case.id for case, record in chosen if record.criteria]
    ideal = [
        case.id for case, record in chosen if record.origin == format and healthbench.has_ideal_answer(record)
    ]
    try:
        blinding.refuse_hidden(by, blinding.of_cases(Secret.POINTS, weighted))
        blinding.show(
            sights=[*blinding.of_cases(Secret.RUBRIC, weighted), *blinding.of_cases(Secret.ANSWERS, ideal)],
            to=by,
        )
    except NotPermitted:
        raise Refused(
            _(
                "This file would show what your own unfinished work must not see. Finish that first, or ask a"
                " colleague."
            )
        ) from None
    lines = list(write_cases((record for _, record in chosen), format))
    _log_export(by, edition, format, lines)
    notices = []
    if left_out := len(everything) - len(chosen):
        notices.append(_("Private holdouts left out: %(n)d.") % {"n": left_out})
    if unfinished := len(chosen) - len(weighted):
        notices.append(_("Cases that have no rubric yet: %(n)d.") % {"n": unfinished})
    return lines, notices


@action
def _log_export(by: Member, edition: Edition | None, format: str, lines: list[str]) -> None:
    EXPORTED.log(by, edition.id if edition else None, format=format, cases=len(lines))
