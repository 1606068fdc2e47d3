"""Which cases and answers a round can use, at the least cost to real work."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from reviewer.audits.models import Frame, Selection
from reviewer.projects.db.bulk import batches
from reviewer.projects.errors import Refused
from reviewer.projects.models import EMERGENT, Case, Project, Stage
from reviewer.runs.models import Answer, likeness_of
from reviewer.studies.calibration.kinds import KIND_OF
from reviewer.studies.calibration.models import Task
from reviewer.studies.exercises.models import Exercise, Reference
from reviewer.work.assignments import leases
from reviewer.work.kinds import KINDS
from reviewer.work.models import Secret, Slot
from reviewer.work.routing.eligibility import Roster

WEIGHED = 200  # candidates whose takers are counted at a time


class Cost(IntEnum):
    """Whoever grades an answer here cannot grade it in an audit."""

    NONE = 0  # its run's audits are over
    LATER_AUDIT = 1
    OPEN_AUDIT = 2  # it has not been drawn, and a top-up could draw it


@dataclass(frozen=True)
class Choice:
    case: UUID
    answer: UUID | None = None
    likeness: UUID | None = None
    cost: Cost = Cost.NONE


def final_cases(project: Project) -> QuerySet[Case]:
    cases = Case.objects.conversations().filter(project=project)
    return cases.filter(stage=Stage.FINAL, is_holdout=False, erased_at=None)


def _spare_cases(project: Project, task: str) -> QuerySet[Case]:
    """Cases whose rubric is final, and that no waiting work needs people to be blind to."""
    barred = [key for key, kind in KINDS.items() if kind.barred_by & {Secret.ANSWERS, Secret.RUBRIC}]
    waiting = Slot.objects.filter(project=project, state__in=[Slot.State.OPEN, Slot.State.HELD])
    # Drafting hides answers, so it would also hold up any grading of the case.
    waiting = waiting if task == Task.DRAFT else waiting.filter(kind__in=barred)
    needed = waiting.values_list(Coalesce("case__family", "case"))
    return final_cases(project).exclude(id__in=needed).exclude(family__in=needed)


def _answers(project: Project, cases: QuerySet[Case]) -> Iterator[Choice]:
    frames = Frame.objects.filter(project=project).values_list("run", "baseline", "audit__closed_at")
    audited = {run for *runs, _closed in frames for run in runs}
    framed = Answer.objects.filter(
        run__in={run for *runs, closed in frames if not closed for run in runs if run}
    )
    at_stake = set(framed.values_list("likeness", flat=True))
    drawn = Selection.objects.filter(project=project, audit__closed_at=None)
    used = set(drawn.values_list("answer__likeness", flat=True))
    used |= set(Exercise.objects.filter(project=project).values_list("answer__likeness", flat=True))
    # These are kept for controls and assessments, which need people not to have seen them.
    used |= {
        likeness_of(*row) for row in Reference.objects.filter(project=project).values_list("case", "text")
    }
    answers = Answer.objects.filter(case__in=cases, run__erased_at=None, length__gt=0, sent=[], script=None)
    for id, case, run, likeness, version, current in answers.values_list(
        "id", "case", "run", "likeness", "case_version__number", "case__version_number"
    ):
        if likeness not in used and version == current:
            cost = Cost.NONE if run in audited else Cost.LATER_AUDIT
            yield Choice(case, id, likeness, Cost.OPEN_AUDIT if likeness in at_stake else cost)


def _takeable(project: Project, task: str, choices: list[Choice]) -> Iterator[tuple[Choice, Case]]:
    """Those that two or more people can do: the cheapest first, and then those that most can."""
    for some in batches(choices, WEIGHED):
        cases = Case.objects.in_bulk({choice.case for choice in some})
        roster, takers = Roster(project, cases), {}
        for choice in some:
            slot = leases.new_slot(KIND_OF[task], cases[choice.case], choice.case, sight=choice.likeness)
            slot.case = cases[choice.case]
            takers[choice] = len(roster.candidates(slot))
        ranked = sorted(some, key=lambda choice: (choice.cost, -takers[choice]))
        yield from ((choice, cases[choice.case]) for choice in ranked if takers[choice] >= 2)


def _varied(found: Iterator[tuple[Choice, Case]]) -> Iterator[Choice]:
    """One answer a family, and one emergent case, so that a round cannot use up a day's limit of several."""
    taken, has_emergent = set(), False
    for choice, case in found:
        if (case.family_id or case.id) not in taken and not (has_emergent and case.acuity == EMERGENT):
            taken.add(case.family_id or case.id)
            has_emergent |= case.acuity == EMERGENT
            yield choice


def choose(project: Project, task: str, size: int, *, at_a_cost: bool) -> list[Choice]:
    """Up to `size`. Answers that an open audit could still draw are used only `at_a_cost`."""
    cases = _spare_cases(project, task)
    if task == Task.GRADE:
        choices = list(_answers(project, cases))
    else:
        used = Exercise.objects.filter(project=project).values("case")
        choices = [Choice(id) for id in cases.exclude(id__in=used).values_list("id", flat=True)]
    choices.sort(key=lambda choice: (choice.cost, random.random()))
    allowed = [choice for choice in choices if at_a_cost or choice.cost != Cost.OPEN_AUDIT]
    if chosen := list(islice(_varied(_takeable(project, task, allowed)), size)):
        return chosen
    if len(allowed) < len(choices):
        raise Refused(
            _(
                "The answers that are left belong to an open audit. If its sample were enlarged and took one"
                " of them, nobody in this round could grade it there. Close the audit first, or tick the box"
                " that allows those answers."
            )
        )
    raise Refused(
        _(
            "No case can be spared for a round. It needs cases that have a final rubric, that two experts"
            " have not worked on already, and that no unfinished work needs. For grading, it also needs"
            " answers that are in no open audit's sample."
        )
    )


def notices(chosen: list[Choice], size: int) -> list[str]:
    costs = [choice.cost for choice in chosen]
    counted = [
        (
            len(chosen) * (len(chosen) < size),
            _("The round is smaller than you asked. Suitable cases: only %(n)d."),
        ),
        (
            costs.count(Cost.LATER_AUDIT),
            _(
                "Answers from runs with no audit yet: %(n)d. Whoever grades one here cannot grade it in an "
                "audit."
            ),
        ),
        (
            costs.count(Cost.OPEN_AUDIT),
            _(
                "Answers that an open audit could still draw: %(n)d. Whoever grades one here cannot grade "
                "it there."
            ),
        ),
    ]
    return [message % {"n": n} for n, message in counted if n]
