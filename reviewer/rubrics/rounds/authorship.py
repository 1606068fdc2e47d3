"""The rounds and the people that stand behind a set of rubrics."""

from uuid import UUID

from django.db.models import Q, QuerySet

from reviewer.rubrics.models import Round, Rubric, RubricEntry
from reviewer.rubrics.rounds import carried_views


def own_rounds(rubrics: QuerySet[Rubric]) -> QuerySet[Round]:
    """Those that agreed the cases' own criteria, with any that they took views from."""
    rounds = Round.objects.filter(
        Q(id__in=rubrics.values("round")) | Q(id__in=rubrics.values("amends__round"))
    )
    return carried_views.with_their_sources(rounds)


def authors(rubrics: QuerySet[Rubric], rounds: QuerySet[Round]) -> set[UUID]:
    """Whoever sat in the rubrics' own `rounds`, or in one that agreed a standing criterion of theirs."""
    standing = RubricEntry.objects.filter(rubric__in=rubrics, standing__isnull=False)
    behind = Round.objects.filter(Q(id__in=rounds) | Q(id__in=standing.values("standing__round")))
    return {id for seats in behind.values_list("drafter_a", "drafter_b", "adjudicator") for id in seats if id}
