"""Grades that are in dispute, and criteria that are disputed most."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.audits import failures
from reviewer.audits.findings import Evidence, Item
from reviewer.audits.models import Audit, Referral, Ruling
from reviewer.projects.events import action
from reviewer.projects.models import Case, Member, Role
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.rubrics import cases, versions
from reviewer.rubrics.models import RubricEntry


class Scope(models.TextChoices):
    HARMS = "harms", gettext_lazy("Disputed penalties")
    CLINICIANS = "clinicians", gettext_lazy("Where clinicians differ from each other")
    ALL = "all", gettext_lazy("Every dispute")


@dataclass(frozen=True)
class Dispute:
    """A criterion of one answer on which not everyone agrees. `ruled` is the adjudicator's grade."""

    item: Item
    entry: RubricEntry
    judges: list[bool]
    clinicians: list[bool]
    is_referred: bool
    ruled: str

    def is_in(self, scope: Scope) -> bool:
        if scope == Scope.HARMS:
            return self.entry.points < 0
        return scope == Scope.ALL or len(set(self.clinicians)) > 1


def rulings_on(audit: Audit) -> dict[tuple[UUID, str], Ruling | None]:
    """Each answer and criterion of the audit that was referred, from this audit or another."""
    referrals = Referral.objects.filter(answer__in=audit.selections.values("answer"), audit__isnull=False)
    return {
        (referral.answer_id, criterion): getattr(referral, "ruling", None)
        for referral in referrals.select_related("ruling")
        for criterion in referral.criteria
    }


def disputes(evidence: Evidence) -> list[Dispute]:
    rulings, found = rulings_on(evidence.audit), {}
    for item in (item for item in [*evidence.picked, *evidence.items] if item.marks):
        for i, entry in enumerate(evidence.entries[item.selection.rubric_id]):
            key = item.selection.answer_id, str(entry.criterion_id)
            judges, clinicians = [verdicts[i] for verdicts in item.verdicts], item.said(entry.criterion_id)
            if clinicians and len({*judges, *clinicians}) > 1:
                ruling = rulings.get(key)
                found[key] = Dispute(
                    item, entry, judges, clinicians, key in rulings, ruling.values[key[1]] if ruling else ""
                )
    return list(found.values())


@action
def send_disputes(*, audit: Audit, scope: Scope, by: Member) -> int:
    """Returns how many answers went. An answer's disputed criteria go together."""
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=audit)
    lock_cases(audit.selections.values_list("case", flat=True))
    referrals: dict[UUID, Referral] = {}
    for dispute in (d for d in disputes(Evidence(audit)) if d.is_in(Scope(scope)) and not d.is_referred):
        selection, said = dispute.item.selection, [*dispute.judges, *dispute.clinicians]
        new = Referral(
            project_id=audit.project_id,
            audit=audit,
            answer_id=selection.answer_id,
            rubric_id=selection.rubric_id,
        )
        criteria = referrals.setdefault(selection.answer_id, new).criteria
        criteria[str(dispute.entry.criterion_id)] = [said.count(True), said.count(False)]
    failures.send(list(referrals.values()), by)
    return len(referrals)


@dataclass(frozen=True)
class Contested:
    """A criterion of a current rubric, which was `disputed` on so many of the answers `graded` on it."""

    case: Case
    entry: RubricEntry
    disputed: int
    graded: int


def most_contested(evidence: Evidence) -> list[Contested]:
    listed = disputes(evidence)
    found = {dispute.entry.criterion_id: dispute for dispute in listed}
    disputed = Counter(dispute.entry.criterion_id for dispute in listed)
    graded = Counter(
        id
        for item in {i.selection.answer_id: i for i in [*evidence.picked, *evidence.items]}.values()
        for id in {id for marks in item.marks for id in marks.grades}
    )
    current = RubricEntry.objects.filter(
        rubric__in=versions.current_rubrics(evidence.audit.project, with_scripts=True).filter(
            case__in=evidence.audit.selections.values("rubric__case")
        )
    )
    script = evidence.frame.run.script
    rows = [
        Contested(script or found[id].item.selection.case, found[id].entry, disputed[id], graded[str(id)])
        for id in current.values_list("criterion", flat=True)
        if id in found
    ]
    return sorted(
        rows, key=lambda row: (-row.disputed, row.graded, -abs(row.entry.points), row.case.position)
    )


@action
def send_for_review(*, audit: Audit, criteria: Collection[UUID], by: Member) -> int:
    """Returns how many cases went. Reviewers learn only which criteria to look at."""
    require(by, Role.AUDITOR, on=audit)
    flagged: dict[UUID, list[UUID]] = {}
    for row in (row for row in most_contested(Evidence(audit)) if row.entry.criterion_id in criteria):
        flagged.setdefault(row.case.id, []).append(row.entry.criterion_id)
    brief = _("The marked criteria were read in different ways when answers were graded.")
    return (
        cases.send_to_experts(cases=flagged, review=True, brief=brief, flagged=flagged, by=by)
        if flagged
        else 0
    )
