"""What a person's assignments hide from them, and the record of what they have been shown.

What is hidden of a case is hidden of its whole family: see `Kind.hides_of_relatives`.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from operator import itemgetter
from uuid import UUID

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy

from reviewer.projects import families
from reviewer.projects.db import bulk
from reviewer.projects.db.prepared import Prepared
from reviewer.projects.errors import NotPermitted
from reviewer.projects.events import EventType, action
from reviewer.projects.long_actions import in_turns
from reviewer.projects.models import Case, Member
from reviewer.projects.permissions import hold_cases
from reviewer.work.kinds import KINDS, hiding, hiding_after_submitting
from reviewer.work.models import BORROWS_RUBRIC, RUBRIC_CASE, Assignment, Exposure, Secret

SHOWN = EventType(
    "exposure.recorded", gettext_lazy("Was shown material that can rule them out of blind work")
)

# One thing that a person can be shown: the secret, its case, and its subject (that case, or an answer).
ExposureKey = tuple[Secret, UUID, UUID]


def blinding(member: Member, *secrets: Secret) -> QuerySet[Assignment]:
    """The member's assignments that hide any of these secrets; with none named, that hide anything."""
    return Assignment.objects.filter(member=member, is_blind=True, kind__in=hiding(secrets or Secret))


def hidden_cases(member: Member, *secrets: Secret) -> "QuerySet[Assignment, UUID]":
    own = blinding(member, *secrets)
    reaching = own.filter(
        Q(state=Assignment.State.HELD) | Q(kind__in=hiding_after_submitting(secrets or Secret))
    )
    originals = reaching.exclude(case__family=None).values_list("case__family", flat=True)
    variants = Case.objects.filter(family__in=reaching.values_list(Coalesce("case__family", "case")))
    rubric_cases = own.filter(BORROWS_RUBRIC).values_list(RUBRIC_CASE, flat=True)
    return own.values_list("case_id", flat=True).union(
        rubric_cases, originals, variants.values_list("id", flat=True), all=True
    )


def is_hidden(member: Member, case: UUID, *secrets: Secret) -> bool:
    hidden = set[Secret]()
    for key, on, state in _blind_work_near.all(member.id, case):
        kind = KINDS[key]
        hidden |= kind.hides if on == case else kind.hides_of_relatives(state == Assignment.State.HELD)
    return bool(hidden & set(secrets or Secret))


def of_cases(secret: Secret, cases: Iterable[UUID]) -> list[ExposureKey]:
    return [(secret, case, case) for case in cases]


@Prepared
def _seen_of(member: UUID, subject: UUID) -> "QuerySet[Exposure, tuple[str, UUID]]":
    # Every secret is named, so that the whole of the index is used.
    seen = Exposure.objects.filter(member=member, secret__in=Secret.values, subject=subject)
    return seen.values_list("secret", "subject")


@Prepared
def _blind_work_near(member: UUID, case: UUID) -> "QuerySet[Assignment, tuple[str, UUID, str]]":
    # Work that borrows a case's rubric is held, and so hides as much of that case as of its own.
    near = Assignment.objects.filter(
        Q(case__in=families.family_of(case)) | Q((RUBRIC_CASE, case)), member=member, is_blind=True
    )
    return near.values_list("kind", "case", "state")


def unseen(member: Member, exposures: Iterable[ExposureKey]) -> list[ExposureKey]:
    wanted = set(exposures)
    subjects = {subject for _, _, subject in wanted}
    if len(subjects) == 1:
        known = set(_seen_of.all(member.id, *subjects))
    else:
        seen = Exposure.objects.filter(member=member, secret__in={secret for secret, _, _ in wanted})
        seen = seen.filter(subject__in=subjects) if len(wanted) < 500 else seen
        known = set(seen.values_list("secret", "subject"))
    return sorted(key for key in wanted if (key[0], key[2]) not in known)


def show(*, exposures: Iterable[ExposureKey], to: Member) -> None:
    """Call this before showing any secret, on any path. Raises `NotPermitted` if it is hidden."""
    exposures = list(exposures)
    refuse_hidden(to, exposures)
    if not to.is_operator and (new := unseen(to, exposures)):  # the operator is never given work
        record_some = partial(_record_unless_hidden, to)
        if len(new) < bulk.MANY:
            record_some(new)
        else:  # should a later turn be refused, too much is on record, which blinds nobody less
            in_turns(sorted(new, key=itemgetter(1)), record_some)


def show_assigned(member: Member, exposures: list[ExposureKey]) -> None:
    """As `show`, for what the member's own work shows of a case that the caller has locked.

    The router knows of that work already, so the rest of the family need not be locked.
    """
    refuse_hidden(member, exposures)
    if not member.is_operator:
        record(member, unseen(member, exposures))


@action
def _record_unless_hidden(member: Member, some: Sequence[ExposureKey]) -> None:
    exposures = list(some)
    # Under the cases' locks, the router either sees this exposure or has already assigned the work.
    cases = {case for _, case, _ in exposures}
    hold_cases(families.with_families(member.project_id, cases))
    refuse_hidden(member, exposures)
    record(member, exposures)


def record(member: Member, exposures: list[ExposureKey]) -> None:
    """Of what has been seen already, here or elsewhere. The cases must be locked."""
    if not exposures:
        return
    bulk.insert(
        [
            Exposure(
                project_id=member.project_id, member=member, secret=secret, case_id=case, subject=subject
            )
            for secret, case, subject in exposures
        ],
        unless_present=True,
    )
    SHOWN.log(
        member,
        content=exposures,
        secrets=sorted({secret for secret, _, _ in exposures}),
        count=len(exposures),
    )


def refuse_hidden(member: Member, exposures: list[ExposureKey]) -> None:
    if len(cases := {case for _, case, _ in exposures}) == 1:
        if is_hidden(member, cases.pop(), *{secret for secret, _, _ in exposures}):
            raise NotPermitted
        return
    for secret in {secret for secret, _, _ in exposures}:
        hidden = set(hidden_cases(member, secret))
        if any(case in hidden for shown, case, _ in exposures if shown == secret):
            raise NotPermitted
