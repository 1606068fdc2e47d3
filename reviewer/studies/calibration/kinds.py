from uuid import UUID

from django.utils.translation import gettext_lazy as _

from reviewer.audits.kinds import REGRADE, RULE
from reviewer.projects.models import Feature
from reviewer.rubrics.kinds import ADJUDICATE, DRAFT, REVIEW, THIRD_REVIEW
from reviewer.studies.calibration.models import Task
from reviewer.studies.exercises.kinds import ExerciseKind, GradingExercise, WritingExercise
from reviewer.studies.exercises.models import Exercise, Marking, Sketch
from reviewer.studies.own_answers.kinds import ANSWER
from reviewer.work import blinding, jobs
from reviewer.work.models import Assignment, Secret

ROUND_JOB = "calibration"


def _look_again(project: UUID, exercise: UUID) -> None:
    """Everyone may be in. Closing locks the project, which cannot be done after a case."""
    jobs.KINDS[ROUND_JOB].wake(project, Exercise.objects.get(id=exercise).series)


class Calibrating(ExerciseKind):
    feature = Feature.CALIBRATION
    thanks = _("Your calibration work is in. Thank you.")

    def submitted(self, assignment: Assignment, record: Marking | Sketch) -> None:
        if sight := assignment.slot.sight:  # nobody grades one answer twice
            blinding.record(assignment.member, [(Secret.GRADES, assignment.case_id, sight)])
        _look_again(assignment.project_id, record.exercise_id)

    def lapsed(self, assignment: Assignment) -> None:
        _look_again(assignment.project_id, assignment.slot.subject)


class CalibrationGrading(Calibrating, GradingExercise):
    key = "calibrate_grades"
    label = _("Grade for calibration")
    lead = _("Your colleagues grade this answer too. The team will see how the grades differ, without names.")
    barred_by = REGRADE.barred_by
    apart_from = frozenset({REGRADE.key, RULE.key, ANSWER.key})


class CalibrationDrafting(Calibrating, WritingExercise):
    key = "calibrate_rubric"
    label = _("Write a rubric for calibration")
    lead = _(
        "What would make the next answer good, and what would make it harmful? Your colleagues write for this"
        " case too, and the team will compare the drafts. None becomes its rubric."
    )
    barred_by = frozenset({Secret.ANSWERS, Secret.RUBRIC})
    not_after = frozenset({DRAFT.key, REVIEW.key, ADJUDICATE.key, THIRD_REVIEW.key})


KIND_OF: dict[str, Calibrating] = {Task.GRADE: CalibrationGrading(), Task.DRAFT: CalibrationDrafting()}
