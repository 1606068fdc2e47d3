"""Whether an archive would tell a member something that no page would. The command line is not limited."""

from django.db import models
from django.db.models import CharField, F, Q, Value, When
from django.utils.translation import gettext as _

from reviewer.projects.errors import Refused
from reviewer.projects.members import LIMITS_SET, OWN_LIMITS
from reviewer.projects.models import Case, Member
from reviewer.rubrics.models import Draft
from reviewer.rubrics.visibility import visible_rounds
from reviewer.runs.models import Answer, Run, WaitingAnswer
from reviewer.runs.visibility import verdict_exposures
from reviewer.studies.continuations.models import Turn
from reviewer.work import blinding
from reviewer.work.models import DECLINE_REASONS, Assignment, Secret

# The log's salts, as an archive has them. With its salt, an event would let someone's past limits be guessed.
# Salts are outside the chain, so it holds without these.
SALTS = models.Case(When(action=LIMITS_SET.key, then=Value("")), default=F("salt"), output_field=CharField())


def _others_have_limits(member: Member) -> bool:
    """They cannot just be left out: on the new site, someone would be sent what they asked to be spared."""
    unset = tuple(getattr(Member(), name) for name in OWN_LIMITS)
    others = Member.objects.filter(project=member.project_id).exclude(id=member.id)
    return any(limits != unset for limits in others.values_list(*OWN_LIMITS))


def obstacles(member: Member) -> list[str]:
    if member.is_operator:
        return []
    if blinding.blinding(member).exists():
        return [_("You have unfinished work of your own, which must be done blind.")]
    project = member.project_id
    others = Assignment.objects.filter(project=project).exclude(member=member)
    unsubmitted = others.exclude(state=Assignment.State.SUBMITTED).filter(content__isnull=False)
    unfinished = Draft.objects.filter(project=project).exclude(round__in=visible_rounds(member))
    personal = others.filter(ending__in=DECLINE_REASONS).exists() or _others_have_limits(member)
    found = {
        _("It holds text that clinicians have not submitted."): unsubmitted.exists(),
        _("It holds drafts for rubrics that are not final."): unfinished.exists(),
        _("It holds clinicians' own settings, or their reasons for declining work."): personal,
    }
    return [obstacle for obstacle, applies in found.items() if applies]


def refuse_if_private(member: Member) -> None:
    if found := obstacles(member):
        raise Refused(" ".join([_("This project's archive can only be made on the command line."), *found]))


def exposures(member: Member) -> list[blinding.ExposureKey]:
    answers = list(Answer.objects.filter(project=member.project_id).values_list("likeness", "case"))
    cases = Case.objects.filter(project=member.project_id)
    begun = Turn.objects.filter(project=member.project_id).values_list("case", flat=True)
    waiting = WaitingAnswer.objects.filter(project=member.project_id).values_list("case", flat=True)
    rubric_cases = {run.rubric_case_id for run in Run.objects.filter(project=member.project_id).defer("plan")}
    # A row can come with a physician's answer.
    ideal = cases.filter(
        Q(versions__extra__ideal_completions_data__has_key="ideal_completion")
        | Q(versions__extra__has_key="physician_response")
    )
    return [
        *verdict_exposures(answers),
        *blinding.of_cases(Secret.ANSWERS, {*begun, *waiting, *filter(None, rubric_cases)}),
        *blinding.of_cases(Secret.ANSWERS, {*(c for _l, c in answers), *ideal.values_list("id", flat=True)}),
        *blinding.of_cases(
            Secret.RUBRIC, set(cases.filter(rubrics__isnull=False).values_list("id", flat=True))
        ),
    ]
