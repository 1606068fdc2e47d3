"""What stands in for the two drafts in a third review.

Both clinicians agreed to every criterion of their rubric, as it is worded and weighted. So each is taken to
keep it, and need not say so again. These lines are never stored, since nobody submitted them.
"""

from collections.abc import Iterable
from uuid import uuid5

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from benchmark.rubrics.consensus import SEATS
from reviewer.rubrics.models import Draft, DraftCriterion, Round, RubricEntry


def criteria(round: Round, base: Iterable[RubricEntry]) -> list[DraftCriterion]:
    """By seat and position, with ids that are the same each time. Any other round has none."""
    if not round.is_third_review:
        return []
    own = [entry for entry in base if entry.is_own]
    return [
        DraftCriterion(
            id=uuid5(round.id, f"{draft.seat} {entry.criterion_id}"),
            draft=draft,
            position=entry.position,
            text=entry.text.strip(),
            points=entry.points,
            axis=entry.axis,
            original_id=entry.criterion_id,
        )
        for draft in (Draft(round=round, seat=seat) for seat in SEATS)
        for entry in own
    ]


def with_their_sources(rounds: QuerySet[Round]) -> QuerySet[Round]:
    """These rounds, and those whose agreement a third review among them carried over."""
    third = rounds.filter(is_third_review=True)
    reviewed = third.values_list(Coalesce("base__round", "base__amends__round"))
    return Round.objects.filter(Q(id__in=rounds.values("id")) | Q(id__in=reviewed))
