"""Who may see results."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q, QuerySet

from reviewer.projects.models import Member
from reviewer.projects.permissions import RESULT_READERS
from reviewer.runs.calls import PURPOSES
from reviewer.runs.models import Answer, Operation, Run
from reviewer.work import blinding
from reviewer.work.models import Secret


def is_grading(member: Member) -> bool:
    return blinding.blinding(member, Secret.VERDICTS).exists()


def sees_results(member: Member) -> bool:
    """A grader sees no result at all: in a small run, a name or a total would give an answer's away."""
    return member.has(*RESULT_READERS) and not is_grading(member)


def visible_runs(member: Member) -> QuerySet[Run]:
    runs = Run.objects.filter(project=member.project).select_related("edition", "project")
    return runs.order_by("created_at") if sees_results(member) else runs.none()


def visible_operations(member: Member) -> QuerySet[Operation]:
    theirs = [purpose for purpose, calls in PURPOSES.items() if member.has(calls.role)]
    of_no_run = Q(project=member.project, run=None, purpose__in=theirs)
    return Operation.objects.filter(Q(run__in=visible_runs(member)) | of_no_run)


def visible_answers(member: Member) -> QuerySet[Answer]:
    answers = Answer.objects.filter(project=member.project).exclude(case__in=blinding.hidden_cases(member))
    return answers if sees_results(member) else answers.none()


def verdict_sights(answers: Iterable[tuple[UUID, UUID]]) -> list[blinding.Sight]:
    """What is given away by the score, model or stratum of each (answer's likeness, case)."""
    return [(Secret.VERDICTS, case, answer) for answer, case in answers]


def whole_sights(answer: Answer) -> list[blinding.Sight]:
    case = answer.case_id
    return [
        (Secret.VERDICTS, case, answer.likeness),
        (Secret.ANSWERS, case, case),
        (Secret.RUBRIC, case, case),
    ]
