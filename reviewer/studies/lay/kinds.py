"""A contributor's two kinds of work, and the adjudicator's that follows."""

from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import Feature, Role, Stage
from reviewer.projects.web.pages import url
from reviewer.studies.exercises.kinds import ExerciseKind, WritingExercise
from reviewer.studies.exercises.models import Exercise, Marking, Sketch
from reviewer.work.assignments import leases
from reviewer.work.content import FormKind
from reviewer.work.models import Assignment, Secret, Slot


class Contributing(ExerciseKind):
    role = Role.CONTRIBUTOR
    feature = Feature.LAY

    def may_show(self, assignment: Assignment) -> bool:
        """A label describes the present wording only, so an earlier one is closed whatever it says."""
        case = assignment.case
        wording = Exercise.objects.filter(id=assignment.slot.subject)
        return (
            assignment.member.project.uses(Feature.LAY)
            and case.suits_lay_users
            and case.stage != Stage.WITHDRAWN
            and wording.filter(case_version__number=case.version_number).exists()
        )


class Writing(Contributing, WritingExercise):
    key = "lay_write"
    label = _("Describe a good answer")
    lead = _(
        "Imagine that you had sent the last message. What should the reply do, and what should it not do?"
        " Write one thing in each box, in your own words, and say how much it matters."
    )
    thanks = _("Your list is in. Thank you.")
    template = "studies/lay/write.html"
    needs_axis = False
    barred_by = frozenset({Secret.ANSWERS, Secret.RUBRIC})
    not_after = frozenset({key})

    def submitted(self, assignment: Assignment, record: Marking | Sketch) -> None:
        leases.offer([leases.new_slot(ALIGN, assignment.case, record.id)])
        unwritten = Slot.objects.filter(~Q(state=Slot.State.DONE), subject=record.exercise_id)
        if not unwritten.exists():
            open_ratings(record.exercise.series, assignment.case_id)


class Rate(Contributing, FormKind):
    key = "lay_rate"
    label = _("Rate an answer")
    precedence = 4
    shows = frozenset({Secret.ANSWERS})
    hides = frozenset({Secret.VERDICTS})
    barred_by = frozenset({Secret.VERDICTS})
    about_answers = True

    def record_url(self, assignment: Assignment) -> str:
        return url(assignment.member, "lay_rated", assignment.id)


class Aligning(FormKind):
    key = "lay_align"
    label = _("Compare a lay rubric")
    role = Role.ADJUDICATOR
    feature = Feature.LAY
    precedence = 7
    shows = frozenset({Secret.RUBRIC, Secret.POINTS})

    def may_show(self, assignment: Assignment) -> bool:
        return assignment.member.project.uses(Feature.LAY)

    def record_url(self, assignment: Assignment) -> str:
        return url(assignment.member, "lay_aligned", assignment.id)


WRITE, RATE, ALIGN = Writing(), Rate(), Aligning()


def open_ratings(study: UUID, case: UUID) -> None:
    """They wait for the case's rubrics. Otherwise rating would bar the very people who must write them."""
    for exercise in Exercise.objects.filter(series=study, case=case).exclude(answer=None).defer("text"):
        leases.open_waiting(exercise.id, exercise.project_id)
