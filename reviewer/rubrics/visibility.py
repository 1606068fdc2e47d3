"""Which cases and rounds a member may see."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from reviewer.projects.models import Case, Member, Role
from reviewer.projects.permissions import READERS
from reviewer.rubrics.models import Round
from reviewer.work import blinding
from reviewer.work.models import Secret


def _took_part(member: Member) -> Q:
    return Q(drafter_a=member) | Q(drafter_b=member) | Q(adjudicator=member)


def visible_cases(member: Member) -> QuerySet[Case]:
    """Readers see every case. A clinician sees those whose rubric they helped to make."""
    cases = Case.objects.filter(project=member.project)
    if member.has(*READERS):
        return cases
    return cases.filter(
        Exists(Round.objects.filter(_took_part(member), case=OuterRef("id"), state=Round.State.FINAL))
    )


def sees_rubric(member: Member, case: UUID) -> bool:
    return not blinding.is_hidden(member, case, Secret.RUBRIC, Secret.POINTS)


def sees_failed_rounds(member: Member, case: Case) -> bool:
    """Those that no later rubric has opened. Whoever must decide what happens next needs their reasons."""
    is_blind = case.rounds.filter(ended_at=None).exists() or blinding.is_hidden(member, case.id)
    return member.has(Role.MANAGER, Role.AUDITOR) and not is_blind


def visible_rounds(member: Member) -> QuerySet[Round]:
    """A round opens once it, or a later one, has made a rubric. Until then its drafts could sway someone."""
    later_final = Round.objects.filter(
        case=OuterRef("case"), number__gte=OuterRef("number"), state=Round.State.FINAL
    )
    rounds = Round.objects.filter(Exists(later_final), project=member.project)
    rounds = rounds.exclude(case__in=blinding.hidden_cases(member, Secret.RUBRIC, Secret.POINTS))
    # A set of standing criteria has the points of every case that they reach.
    rounds = rounds.exclude(Exists(blinding.blinding(member, Secret.POINTS)), case__is_standing_set=True)
    return rounds if member.has(*READERS) else rounds.filter(_took_part(member))
