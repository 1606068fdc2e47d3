"""Grades that are in dispute or were "Cannot tell", and criteria that are disputed most."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from uuid import UUID

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.audits.models import Audit, Grade, Referral, Ruling
from reviewer.audits.reports.findings import Evidence, Item
from reviewer.audits.rulings import failures
from reviewer.projects.events import action
from reviewer.projects.models import Case, Member, Role
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import RubricEntry
from reviewer.runs.models import Answer
from reviewer.runs.repeats import repeats_of, with_repeats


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

    @property
    def votes(self) -> list[int]:
        said = [*self.judges, *self.clinicians]
        return [said.count(True), said.count(False)]

    def is_in(self, scope: Scope) -> bool:
        if scope == Scope.HARMS:
            return self.entry.points < 0
        return scope == Scope.ALL or len(set(self.clinicians)) > 1


def _referred(audit: Audit) -> Iterator[tuple[tuple[UUID, str], bool, Ruling | None]]:
    """Each answer and criterion that was referred, whether as a dispute, and its standing ruling.

    That may have been for the same words in another run. Those that have a ruling come last.
    """
    answers = Answer.objects.filter(id__in=audit.selections.values("answer"))
    referrals = Referral.objects.filter(answer__in=with_repeats(answers), audit__isnull=False)
    rulings = Ruling.objects.filter(referral__in=referrals, successor=None)
    standing = {r.referral_id: r for r in rulings.select_related("author")}
    listed = sorted(referrals, key=lambda referral: (referral.id in standing, referral.referred_at))
    repeats = repeats_of(referrals, "answer", answers) if listed else {}
    for referral in listed:
        for answer, (criterion, votes) in product(repeats[referral.answer_id], referral.criteria.items()):
            yield (answer, criterion), votes is not None, standing.get(referral.id)


def rulings_on(audit: Audit) -> dict[tuple[UUID, str], Ruling | None]:
    """Each answer and criterion of the audit that was referred as a dispute, from this audit or another."""
    return {key: ruling for key, is_dispute, ruling in _referred(audit) if is_dispute}


def settled_cannot_tells(audit: Audit) -> dict[tuple[str, str], bool]:
    """By answer and criterion, the Yes or No of an adjudicator who was shown nobody's opinion."""
    return {
        (str(answer), criterion): ruling.values[criterion] == Grade.Value.YES
        for (answer, criterion), is_dispute, ruling in _referred(audit)
        if ruling and not is_dispute and ruling.values[criterion] != Grade.Value.UNSURE
    }


def unsent_cannot_tells(evidence: Evidence) -> list[tuple[Item, str]]:
    """Not those that went as disputes, since their adjudicator has seen how the others voted."""
    referred = {key for key, _is_dispute, _ruling in _referred(evidence.audit)}
    return [
        (item, criterion)
        for item in evidence.items
        for criterion in sorted({id for m in item.marks for id, grade in m.grades.items() if grade is None})
        if (item.selection.answer_id, criterion) not in referred
    ]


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


def _locked_evidence(audit: Audit, by: Member) -> Evidence:
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=audit)
    lock_cases(audit.selections.values_list("case", flat=True))
    return Evidence(audit)


def _send(audit: Audit, questions: Iterable[tuple[Item, str, list[int] | None]], by: Member) -> int:
    """Each question is an answer, a criterion and its votes. An answer's go together."""
    referrals: dict[UUID, Referral] = {}
    for item, criterion, votes in questions:
        selection = item.selection
        new = Referral(
            project_id=audit.project_id,
            audit=audit,
            answer_id=selection.answer_id,
            rubric_id=selection.rubric_id,
        )
        referrals.setdefault(selection.answer_id, new).criteria[criterion] = votes
    failures.send(list(referrals.values()), by)
    return len(referrals)


@action
def send_disputes(*, audit: Audit, scope: Scope, by: Member) -> int:
    """Returns how many answers went."""
    due = [d for d in disputes(_locked_evidence(audit, by)) if d.is_in(Scope(scope)) and not d.is_referred]
    return _send(audit, ((d.item, str(d.entry.criterion_id), d.votes) for d in due), by)


@action
def send_cannot_tells(*, audit: Audit, by: Member) -> int:
    """Returns how many answers went."""
    due = unsent_cannot_tells(_locked_evidence(audit, by))
    return _send(audit, ((item, criterion, None) for item, criterion in due), by)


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
        rubric__in=versions.current_rubrics(evidence.audit.project, of_every_kind=True).filter(
            case__in=evidence.audit.selections.values("rubric__case")
        )
    )
    shared = evidence.frame.run.rubric_case
    rows = [
        Contested(shared or found[id].item.selection.case, found[id].entry, disputed[id], graded[str(id)])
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
        case_actions.send_to_experts(cases=flagged, review=True, brief=brief, flagged=flagged, by=by)
        if flagged
        else 0
    )
