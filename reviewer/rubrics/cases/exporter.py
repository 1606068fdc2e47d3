"""Writing cases out, as they stand or as an edition froze them. `portal.exports` says who may have them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats import write_cases
from benchmark.formats.json import healthbench
from benchmark.formats.records import CaseRecord, CriterionRecord, Labels
from reviewer.projects.db.bulk import batches
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType
from reviewer.projects.models import OF_CONVERSATION, Case, CaseVersion, Member, Stage
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Edition, EditionEntry, Rubric, RubricEntry
from reviewer.rubrics.reports import two_person
from reviewer.work import blinding
from reviewer.work.models import Secret

EXPORTED = EventType("cases.exported", gettext_lazy("Cases exported"))
BATCH = 200


class Pinned(NamedTuple):
    """What is written of one case. These versions never change, so the file is what was checked."""

    case: UUID
    version: UUID
    rubric: UUID | None
    round: UUID | None
    is_holdout: bool


@dataclass(frozen=True)
class Export:
    """`exposures` is what its reader will have seen, and `notices` say what it lacks."""

    format: str
    edition: Edition | None
    cases: list[Pinned]
    exposures: list[blinding.ExposureKey]
    notices: list[str]


def frozen_labels(entry: EditionEntry) -> Labels:
    return Labels(**{**entry.labels, "tags": tuple(entry.labels["tags"])})


def _pinned(by: Member, edition: Edition | None) -> list[Pinned]:
    """An edition's cases, or with none the project's as they stand, with or without a rubric."""
    if edition:
        entries = edition.entries.order_by("case__position").values_list(
            "case", "rubric__case_version", "rubric", "rubric__round", "is_holdout", "case__is_holdout"
        )
        # A case that became a holdout after the freeze stays private all the same.
        return [
            Pinned(case, version, rubric, round, a or b) for case, version, rubric, round, a, b in entries
        ]
    rubrics = {
        case: (id, round)
        for case, id, round in versions.current_rubrics(by.project).values_list("case", "id", "round")
    }
    current = versions.current_versions(by.project).exclude(case__stage__in=(Stage.WITHDRAWN, Stage.CHECKING))
    current = current.filter(OF_CONVERSATION)
    return [
        Pinned(case, version, rubric, round, is_holdout)
        for case, version, is_holdout in current.order_by("case__position").values_list(
            "case", "id", "case__is_holdout"
        )
        for rubric, round in [rubrics.get(case, (None, None))]
    ]


def _with_ideal_answers(by: Member, chosen: Sequence[Pinned], format: str) -> list[UUID]:
    """Only the format that a physician's answer came in carries it out again."""
    wanted = {pinned.version for pinned in chosen}
    rows = CaseVersion.objects.filter(project=by.project_id, origin=format)
    field = "ideal_completions_data" if format == healthbench.NAME else "physician_response"
    return [
        case
        for id, case, data in rows.values_list("id", "case", f"extra__{field}").iterator(BATCH)
        if data and id in wanted
    ]


def prepare(*, format: str, by: Member, edition: Edition | None = None, holdouts: bool = False) -> Export:
    everything = _pinned(by, edition)
    gone = set(
        Case.objects.filter(project=by.project_id, erased_at__isnull=False).values_list("id", flat=True)
    )
    erased, everything = (
        [p for p in everything if p.case in gone],
        [p for p in everything if p.case not in gone],
    )
    chosen = [pinned for pinned in everything if holdouts or not pinned.is_holdout]
    weighted = [pinned.case for pinned in chosen if pinned.rubric]
    ideal = _with_ideal_answers(by, chosen, format)
    exposures = [*blinding.of_cases(Secret.RUBRIC, weighted), *blinding.of_cases(Secret.ANSWERS, ideal)]
    try:
        blinding.refuse_hidden(by, [*exposures, *blinding.of_cases(Secret.POINTS, weighted)])
    except NotPermitted:
        raise Refused(
            _(
                "This file would show what your own unfinished work must not see. Finish that first, or ask a"
                " colleague."
            )
        ) from None
    notices = [_("Erased cases left out: %(n)d.") % {"n": len(erased)}] if erased else []
    if left_out := len(everything) - len(chosen):
        notices.append(_("Private holdouts left out: %(n)d.") % {"n": left_out})
    if unfinished := len(chosen) - len(weighted):
        notices.append(_("Cases that have no rubric yet: %(n)d.") % {"n": unfinished})
    notices += two_person.cautions_on(by.project_id, (pinned.rubric for pinned in chosen if pinned.rubric))
    return Export(format, edition, chosen, exposures, notices)


def records(export: Export, by: Member) -> Iterator[CaseRecord]:
    """A few at a time. Call `blinding.show` first."""
    of_two = two_person.ids_in(by.project_id)
    remade = Rubric.objects.filter(Q(follows_standing=True) | ~Q(amends=None), project=by.project_id)
    made_here = set(remade.values_list("id", flat=True))
    for some in batches(export.cases, BATCH):
        ids = [pinned.case for pinned in some]
        cases = Case.objects.select_related("family").in_bulk(ids)
        wordings = CaseVersion.objects.defer("search_text").in_bulk([pinned.version for pinned in some])
        entries = export.edition.entries.filter(case__in=ids) if export.edition else ()
        frozen = {entry.case_id: frozen_labels(entry) for entry in entries}
        originals = {entry.case_id: entry.variant_of for entry in entries}
        criteria = defaultdict(list)
        listed = RubricEntry.objects.filter(rubric__in=[pinned.rubric for pinned in some if pinned.rubric])
        for rubric, *entry in listed.values_list("rubric", "criterion__text", "points", "axis", "extra"):
            criteria[rubric].append(CriterionRecord(*entry))  # type: ignore[arg-type]
        for pinned in some:
            case, version = cases[pinned.case], wordings[pinned.version]
            is_passing_through = version.origin and not (pinned.round or pinned.rubric in made_here)
            labels = frozen.get(case.id) or case.labels
            yield CaseRecord(
                id=case.key,
                messages=version.messages,
                criteria=criteria[pinned.rubric] if pinned.rubric else (),
                labels=two_person.tagged(labels) if pinned.rubric in of_two else labels,
                # A row that is only passing through leaves as it came.
                canary=version.canary or ("" if is_passing_through else by.project.canary),
                origin=version.origin,
                extra=version.extra,
                variant_of=originals.get(case.id, case.family.key if case.family else ""),
            )


def lines(export: Export, by: Member) -> Iterator[bytes]:
    return (line.encode() for line in write_cases(records(export, by), export.format))


def log(export: Export, by: Member) -> None:
    subject = export.edition.id if export.edition else None
    EXPORTED.log(by, subject, format=export.format, cases=len(export.cases))
