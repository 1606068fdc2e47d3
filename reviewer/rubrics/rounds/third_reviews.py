"""A third clinician's review of a rubric that two agreed, which makes it a full version.

It is a review that starts at its adjudication. The first two are taken to keep what they agreed
(`carried_views`), and are asked only about what the third adds or changes.
"""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Count, QuerySet
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy

from benchmark.rubrics.consensus import Protocol
from reviewer.projects.db import bulk
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, Member, Project, Role, Stage
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.rubrics.cases import versions
from reviewer.rubrics.kinds import merging_slot
from reviewer.rubrics.models import Round, Rubric
from reviewer.work.assignments import leases

STARTED = EventType("round.third_review", gettext_lazy("Sent to a third clinician"))


def awaiting(project: Project) -> QuerySet[Rubric]:
    """Rubrics in force whose own criteria two clinicians agreed, on cases with no round under way."""
    current = versions.current_rubrics(project, of_every_kind=True).filter(case__stage=Stage.FINAL)
    with_protocol = current.alias(protocol=Coalesce("round__protocol", "amends__round__protocol"))
    return with_protocol.filter(protocol=Protocol.TWO_PERSON)


@action
def send_to_third(*, cases: Iterable[UUID], by: Member, brief: str = "") -> int:
    """Return how many of the cases were `awaiting` it. Their rubrics stay in force meanwhile."""
    by.project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    locked = lock_cases(cases)
    rounds = []
    for some in bulk.batches(list(locked)):
        earlier = dict(Round.objects.filter(case__in=some).values_list("case").annotate(Count("id")))
        for rubric in awaiting(by.project).filter(case__in=some).select_related("round", "amends__round"):
            agreed = rubric.round or (rubric.amends and rubric.amends.round)
            assert agreed
            rounds.append(
                Round(
                    project_id=by.project_id,
                    case_id=rubric.case_id,
                    case_version_id=rubric.case_version_id,
                    number=earlier[rubric.case_id] + 1,
                    base_id=rubric.id,
                    brief=brief.strip(),
                    protocol=Protocol.CONFIRMED.value,
                    is_third_review=True,
                    state=Round.State.ADJUDICATING.value,
                    drafter_a_id=agreed.drafter_a_id,
                    drafter_b_id=agreed.drafter_b_id,
                )
            )
    if not rounds:
        return 0
    bulk.insert(rounds)
    for some in bulk.batches([round.case_id for round in rounds]):
        Case.objects.filter(id__in=some).update(stage=Stage.ADJUDICATING)
    leases.offer([merging_slot(round, locked[round.case_id]) for round in rounds])
    only = rounds[0].case_id if len(rounds) == 1 else None
    STARTED.log(by, case=only, rounds=[round.id for round in rounds])
    return len(rounds)
