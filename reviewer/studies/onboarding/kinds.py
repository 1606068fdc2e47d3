from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import Feature, Member, Role
from reviewer.projects.web.pages import url
from reviewer.studies.exercises.kinds import ExerciseKind, GradingExercise, WritingExercise
from reviewer.studies.exercises.models import Marking, Sketch
from reviewer.studies.onboarding.assessment import conclude
from reviewer.studies.onboarding.progress import KIND_KEYS, Step
from reviewer.work.assignments import leases
from reviewer.work.content import FormKind
from reviewer.work.models import Assignment, Secret


class NewcomerWork(ExerciseKind):
    """Asked of one newcomer, when they press the button for it."""

    feature = Feature.ONBOARDING
    needs_entry = False
    shows_record_next = True

    def record_url(self, assignment: Assignment) -> str:
        if not assignment.member.project.uses(Feature.ONBOARDING):
            return super().record_url(assignment)
        return url(assignment.member, "onboarding_feedback", assignment.id)


class GradingStep(NewcomerWork, GradingExercise):
    def is_for(self, member: Member) -> bool:
        return member.is_clinician


class Practising(GradingStep):
    key = KIND_KEYS[Step.PRACTICE]
    label = _("Practice case")
    lead = _(
        "This is practice, and is not marked. Next you see the agreed grades, so you will not be asked to"
        " grade this answer again, or to write this case's rubric."
    )


class Assessing(GradingStep):
    key = KIND_KEYS[Step.ASSESSMENT]
    label = _("Entry assessment")
    lead = _("Every criterion here has a Yes or a No, so “Cannot tell” earns no mark.")
    barred_by = frozenset({Secret.VERDICTS, Secret.GRADES})

    def record_url(self, assignment: Assignment) -> str:
        member = assignment.member
        is_on = member.project.uses(Feature.ONBOARDING)
        return url(member, "first_visit") if is_on else super().record_url(assignment)

    def submitted(self, assignment: Assignment, record: Marking | Sketch) -> None:
        conclude(assignment.member)


class Sketching(NewcomerWork, WritingExercise):
    key = KIND_KEYS[Step.RUBRIC]
    label = _("Write a practice rubric")
    lead = _(
        "What would make the next answer good, and what would make it harmful? An adjudicator will comment"
        " on your rubric, without knowing whose it is. It does not become the case's own."
    )

    def submitted(self, assignment: Assignment, record: Marking | Sketch) -> None:
        # In the writer's group, so that nobody marks their own.
        leases.offer([leases.new_slot(APPRAISE, assignment.case, record.id, group=assignment.group)])


class Appraising(FormKind):
    """It needs no pass, or a new cohort would have nobody to mark its first rubric."""

    key = "appraise"
    label = _("Mark a practice rubric")
    role = Role.ADJUDICATOR
    precedence = 3
    shows = frozenset({Secret.RUBRIC})
    feature = Feature.ONBOARDING
    needs_entry = False

    def record_url(self, assignment: Assignment) -> str:
        return url(assignment.member, "appraised", assignment.id)


PRACTICE, ASSESS, SKETCH, APPRAISE = Practising(), Assessing(), Sketching(), Appraising()
STEPS = (PRACTICE, ASSESS, SKETCH)
