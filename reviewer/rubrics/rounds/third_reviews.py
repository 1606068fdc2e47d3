"""A third clinician's review of a rubric that two agreed, which makes it a full version.

It is a review that starts at its adjudication. The first two are taken to keep what they agreed
(`carried_views`), and are asked only about what the third adds or changes.
"""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy

from benchmark.rubrics.consensus import Protocol
from reviewer.projects.db import bulk
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, Member, Project, Role, Stage
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.rubrics.cases import versions
from reviewer.rubrics.kinds import merging_slot
from reviewer.rubrics.models import Round, Rubric, SharedCriterion
from reviewer.work.assignments import leases

STARTED = EventType("round.third_review", gettext_lazy("Sent to a third clinician"))


def awaiting(project: Project) -> QuerySet[Rubric]:
    """Rubrics in force whose own criteria two clinicians agreed, on cases with no round under way.

    A set of standing criteria is among them for as long as any rule that its round made still stands.
    """
    current = versions.current_rubrics(project, of_every_kind=True).filter(case__stage=Stage.FINAL)
    agreed = current.alias(protocol=Coalesce("round__protocol", "amends__round__protocol"))
    stands = Exists(SharedCriterion.objects.filter(standing__round__case=OuterRef("case")))
    return agreed.filter(Q(case__is_standing_set=False) | stands, protocol=Protocol.TWO_PERSON)


@action
def send_to_third(*, cases: Iterable[UUID], by: Member) -> int:
    """Return how many of the cases were `awaiting` it. Their rubrics stay in force meanwhile."""
    by.project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    locked = lock_cases(cases)
    rounds = []
    for some in bulk.batches(list(locked)):
        earlier = dict(Round.objects.filter(case__in=some).values_list("case").annotate(Count("id")))
        for rubric in awaiting(by.project).filter(case__in=some).select_related("round", "amends__round"):
            case = locked[rubric.case_id]
            base = _as_it_stands(case, rubric) if case.is_standing_set else rubric
            rounds.append(_third_review(base, number=earlier[case.id] + 1))
    if not rounds:
        return 0
    bulk.insert(rounds)
    for some in bulk.batches([round.case_id for round in rounds]):
        Case.objects.filter(id__in=some).update(stage=Stage.ADJUDICATING)
    leases.offer([merging_slot(round, locked[round.case_id]) for round in rounds])
    only = rounds[0].case_id if len(rounds) == 1 else None
    STARTED.log(by, case=only, rounds=[round.id for round in rounds])
    return len(rounds)


def _third_review(base: Rubric, number: int) -> Round:
    agreed = base.own_round
    assert agreed
    return Round(
        project_id=base.project_id,
        case_id=base.case_id,
        case_version_id=base.case_version_id,
        number=number,
        base=base,
        protocol=Protocol.CONFIRMED.value,
        is_third_review=True,
        state=Round.State.ADJUDICATING.value,
        drafter_a_id=agreed.drafter_a_id,
        drafter_b_id=agreed.drafter_b_id,
    )


def _as_it_stands(case: Case, rubric: Rubric) -> Rubric:
    """A new version of a set of standing criteria, less those that have been changed or stopped since.

    Its entries name their rules, as those of any set do when it goes to the experts.
    """
    shared = SharedCriterion.objects.filter(standing__round__case=case).select_related("standing")
    rules = sorted((one.standing for one in shared if one.standing), key=lambda rule: rule.points < 0)
    case.rubric_number = versions.next_rubric_number(case)
    rows = versions.NewRows()
    rows.add_rubric(
        case,
        rubric.case_version,
        [versions.Marked(rule.text, rule.points, rule.axis, standing=rule) for rule in rules],
        earlier=versions.entries_of(rubric.id),
        amends=rubric.amends or rubric,
        is_two_person=True,
    )
    rows.save()
    case.save(update_fields=["rubric_number"])
    return rows.rubrics[0]
