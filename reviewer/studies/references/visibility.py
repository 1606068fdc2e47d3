"""Which references can be used, and who may read one."""

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.models import Case, Feature, Member, Project, Stage
from reviewer.runs.models.results import likeness_of
from reviewer.runs.visibility import is_grading, sees_results
from reviewer.studies.exercises.models import Reference
from reviewer.studies.references.corrections import Corrections
from reviewer.work import blinding
from reviewer.work.models import Secret


def require_references(member: Member) -> None:
    project = member.project
    if not (project.uses(Feature.ONBOARDING) or project.uses(Feature.CONTROLS)):
        raise NotPermitted
    # Knowing which cases have references would tell a grader which of their answers may be controls.
    if project.uses(Feature.CONTROLS) and is_grading(member):
        raise Refused(
            _(
                "Reference answers are closed to you until you have finished your own grading,"
                " since some may be hidden in it as controls."
            )
        )


def usable(project: Project) -> QuerySet[Reference]:
    kept = Reference.objects.filter(project=project).exclude(text="").exclude(case__stage=Stage.WITHDRAWN)
    kept = kept.exclude(id__in=Corrections(project).replaced)
    return kept.select_related("case").order_by("case__position", "made_at")


def finished_cases(project: Project) -> QuerySet[Case]:
    cases = Case.objects.conversations().filter(project=project)
    return cases.filter(stage=Stage.FINAL, rubric_number__gt=0, erased_at=None)


def finished_case(project: Project, key: str) -> Case:
    if case := finished_cases(project).filter(key=key.strip()).first():
        return case
    raise Refused(_("No case with a final rubric has the id “%(key)s”.") % {"key": key.strip()})


def reads_models_answers(member: Member) -> bool:
    return member.is_auditor and sees_results(member)


def exposures_of(reference: Reference) -> list[blinding.ExposureKey]:
    """What a reference gives away when it is shown with its grades."""
    case = reference.case_id
    return [
        (Secret.VERDICTS, case, likeness_of(case, reference.text)),
        (Secret.ANSWERS, case, case),
        (Secret.RUBRIC, case, case),
    ]
