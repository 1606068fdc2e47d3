"""Writing cases out, as they stand or as an edition froze them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats import healthbench, write_cases
from benchmark.formats.records import CaseRecord, Labels
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, CaseVersion, Member, Role, Stage
from reviewer.projects.permissions import READERS, require
from reviewer.rubrics import versions
from reviewer.rubrics.models import Edition, EditionEntry, Rubric
from reviewer.work import blinding
from reviewer.work.models import Secret

EXPORTED = EventType("cases.exported", gettext_lazy("Cases exported"))


@dataclass(frozen=True)
class Export:
    """`sights` is what its reader will have seen, and `notices` say what it lacks."""

    format: str
    edition: Edition | None
    records: list[CaseRecord]
    sights: list[blinding.Sight]
    notices: list[str]


def frozen_labels(entry: EditionEntry) -> Labels:
    return Labels(**{**entry.labels, "tags": tuple(entry.labels["tags"])})


def contents(by: Member, edition: Edition | None) -> Iterator[tuple[Case, CaseRecord]]:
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


def prepare(*, format: str, by: Member, edition: Edition | None = None, holdouts: bool = False) -> Export:
    require(by, *((Role.MANAGER, Role.AUDITOR) if holdouts else READERS), on=edition)
    everything = list(contents(by, edition))
    chosen = [(case, record) for case, record in everything if holdouts or not case.is_holdout]
    weighted = [case.id for case, record in chosen if record.criteria]
    ideal = [
        case.id for case, record in chosen if record.origin == format and healthbench.has_ideal_answer(record)
    ]
    sights = [*blinding.of_cases(Secret.RUBRIC, weighted), *blinding.of_cases(Secret.ANSWERS, ideal)]
    try:
        blinding.refuse_hidden(by, [*sights, *blinding.of_cases(Secret.POINTS, weighted)])
    except NotPermitted:
        raise Refused(
            _(
                "This file would show what your own unfinished work must not see. Finish that first, or ask a"
                " colleague."
            )
        ) from None
    notices = []
    if left_out := len(everything) - len(chosen):
        notices.append(_("Private holdouts left out: %(n)d.") % {"n": left_out})
    if unfinished := len(chosen) - len(weighted):
        notices.append(_("Cases that have no rubric yet: %(n)d.") % {"n": unfinished})
    return Export(format, edition, [record for _, record in chosen], sights, notices)


@action
def release(*, export: Export, by: Member) -> bytes:
    blinding.show(sights=export.sights, to=by)
    EXPORTED.log(
        by, export.edition.id if export.edition else None, format=export.format, cases=len(export.records)
    )
    return "".join(write_cases(export.records, export.format)).encode()
