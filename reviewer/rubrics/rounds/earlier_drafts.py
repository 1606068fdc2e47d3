"""Rounds that ended without a rubric, and keeping whoever read their drafts from writing the next ones.

Such rounds can follow one another. Having read any of them is one exposure, whose subject is the first.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from uuid import UUID

from django.db.models import F, Q

from reviewer.projects.db import bulk
from reviewer.rubrics.kinds import ADJUDICATE, CONFIRM, MATCH
from reviewer.rubrics.models import Round
from reviewer.work.blinding import ExposureKey
from reviewer.work.models import Assignment, Exposure, Secret


def since_last_rubric(cases: Collection[UUID]) -> dict[UUID, list[Round]]:
    """Each case's rounds on its present wording, in order, after the last that made a rubric."""
    found: dict[UUID, list[Round]] = defaultdict(list)
    rounds = Round.objects.filter(case__in=cases, case_version__number=F("case__version_number"))
    for round in rounds.order_by("number"):
        if round.state == Round.State.FINAL:
            found.pop(round.case_id, None)
        else:
            found[round.case_id].append(round)
    return dict(found)


def exposure(rounds: Sequence[Round]) -> ExposureKey:
    """For one case's list from `since_last_rubric`."""
    return Secret.RUBRIC, rounds[0].case_id, rounds[0].id


def bar_readers(cases: Collection[UUID]) -> dict[UUID, UUID]:
    """Record who read those drafts in the course of their work. Returns the `sight` of each case's next ones.

    A failed round's drafters are not barred by what they confirmed: as after a final one, that was the
    method running its course.
    """
    earlier = since_last_rubric(cases)
    sights = {case: exposure(rounds)[2] for case, rounds in earlier.items()}
    rounds = [round for some in earlier.values() for round in some]
    cancelled = [round.id for round in rounds if round.state == Round.State.CANCELLED]
    merges = Q(kind__in=[ADJUDICATE.key, MATCH.key], slot__subject__in=[round.id for round in rounds])
    confirmations = Q(kind=CONFIRM.key, slot__subject__in=cancelled)
    opened = Assignment.objects.filter(merges | confirmations, case__in=earlier, opened_at__isnull=False)
    bulk.insert(
        [
            Exposure(
                project_id=project, member_id=member, case_id=case, secret=Secret.RUBRIC, subject=sights[case]
            )
            for project, member, case in opened.values_list("project", "member", "case").distinct()
        ],
        unless_present=True,
    )
    return sights
