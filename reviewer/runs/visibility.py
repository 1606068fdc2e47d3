"""Who may see results."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q, QuerySet

from reviewer.projects.models import Member
from reviewer.projects.models.case_kinds import other_kinds_are_on
from reviewer.projects.permissions import RESULT_READERS
from reviewer.runs.execution.calls import PURPOSES
from reviewer.runs.models import Answer, Judge, Operation, Run
from reviewer.work import blinding
from reviewer.work.models import Secret


def is_grading(member: Member) -> bool:
    return blinding.blinding(member, Secret.VERDICTS).exists()


def sees_results(member: Member) -> bool:
    """A grader sees no result at all: in a small run, a name or a total would give an answer's away."""
    return member.has(*RESULT_READERS) and not is_grading(member)


def with_hidden_rubric(member: Member) -> QuerySet[Run]:
    """Runs that are all graded on one case, from which the member's own work keeps them."""
    return Run.objects.borrowing_from(blinding.hidden_cases(member))


def visible_runs(member: Member, *, of_every_kind: bool = False) -> QuerySet[Run]:
    """Other kinds must be asked for, so that none gets among next-answer scores by an oversight."""
    runs = Run.objects.filter(project=member.project).select_related("edition", "project")
    if of_every_kind and other_kinds_are_on(member.project):
        runs = runs.exclude(id__in=with_hidden_rubric(member))
    else:
        runs = runs.next_answers()
    return runs.order_by("created_at") if sees_results(member) else runs.none()


def visible_judges(member: Member) -> QuerySet[Judge]:
    judges = Judge.objects.filter(project=member.project)
    return judges if sees_results(member) else judges.none()


def earlier_candidates(member: Member, run: Run) -> QuerySet[Run]:
    """The last of them is what a run is compared with, unless someone chooses another."""
    return visible_runs(member).filter(reference="", created_at__lt=run.created_at)


def visible_operations(member: Member) -> QuerySet[Operation]:
    theirs = [purpose for purpose, calls in PURPOSES.items() if member.has(calls.role)]
    of_no_run = Q(project=member.project, run=None, purpose__in=theirs)
    # Those that make another kind of run's answers are worked on its own page.
    has_a_page = Q(run__in=Run.objects.next_answers()) | ~Q(judge=None)
    of_runs = Q(run__in=visible_runs(member, of_every_kind=True)) & has_a_page
    return Operation.objects.filter(of_runs | of_no_run)


def visible_answers(member: Member) -> QuerySet[Answer]:
    answers = Answer.objects.filter(project=member.project).exclude(case__in=blinding.hidden_cases(member))
    return answers if sees_results(member) else answers.none()


def verdict_exposures(answers: Iterable[tuple[UUID, UUID]]) -> list[blinding.ExposureKey]:
    """What is given away by the score, model or stratum of each (answer's likeness, case)."""
    return [(Secret.VERDICTS, case, answer) for answer, case in answers]


def whole_exposures(answer: Answer) -> list[blinding.ExposureKey]:
    cases = answer.case_ids
    return [
        (Secret.VERDICTS, answer.case_id, answer.likeness),
        *blinding.of_cases(Secret.ANSWERS, cases),
        *blinding.of_cases(Secret.RUBRIC, cases),
    ]
