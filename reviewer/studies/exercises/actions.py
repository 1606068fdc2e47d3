"""Actions of someone who finishes an exercise."""

from collections.abc import Mapping
from typing import TypeVar

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from reviewer.audits.models import Grade
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member
from reviewer.rubrics.models import Criterion
from reviewer.rubrics.rounds import draft_content
from reviewer.rubrics.rounds.draft_actions import numbered
from reviewer.studies.exercises.kinds import ExerciseKind, GradingExercise, WritingExercise
from reviewer.studies.exercises.models import Exercise, Marking, Sketch, SketchLine
from reviewer.work.assignments import leases
from reviewer.work.content import FormContent
from reviewer.work.kinds import KINDS
from reviewer.work.models import Assignment

K = TypeVar("K", bound=ExerciseKind)
SUBMITTED = EventType("exercise.submitted", gettext_lazy("Work outside the benchmark submitted"))


def kind_of(assignment: Assignment, base: type[K]) -> K:
    if not isinstance(kind := KINDS[assignment.kind], base):
        raise NotPermitted
    return kind


def exercise_of(assignment: Assignment) -> Exercise:
    return Exercise.objects.select_related("case_version").get(id=assignment.slot.subject)


def criteria_for(exercise: Exercise, member: Member) -> list[Criterion]:
    """Shuffled, since a rubric's own order tells rewards from penalties."""
    criteria = Criterion.objects.filter(entries__rubric=exercise.rubric_id)
    return sorted(criteria, key=lambda criterion: digest([member.id, exercise.id, criterion.id]))


@action
def submit_marks(*, assignment: Assignment, fields: Mapping[str, str], by: Member) -> Marking:
    """`fields` has grade-N, and may have comment-N, in the order of `criteria_for`."""
    held = leases.lock(assignment, by)
    kind, content = kind_of(held, GradingExercise), FormContent.read({"fields": fields})
    if leases.is_repeat(held, content.stored()):
        return Marking.objects.get(assignment=held)
    leases.require_held(held)
    exercise, given = exercise_of(held), content.fields
    ids = {n: str(criterion.id) for n, criterion in enumerate(criteria_for(exercise, by), 1)}
    if any(given.get(f"grade-{n}") not in Grade.Value.values for n in ids):
        raise Refused(_("Answer every criterion."))
    comments = {"": given.get("comment", "")} | {id: given.get(f"comment-{n}", "") for n, id in ids.items()}
    marking = Marking.objects.create(
        exercise=exercise,
        values={id: given[f"grade-{n}"] for n, id in ids.items()},
        comments={id: text.strip() for id, text in comments.items() if text.strip()},
        **leases.finish(held, content.stored()),
    )
    SUBMITTED.log(
        by, marking.id, case=held.case_id, content=[marking.values, marking.comments], kind=kind.key
    )
    kind.submitted(held, marking)
    return marking


def checked(
    assignment: Assignment, content: object
) -> tuple[list[draft_content.Line], list[tuple[str, str]]]:
    """A sheet's lines, and what stops them from being submitted."""
    lines = draft_content.settled_lines(draft_content.Sheet.read(content), [])
    needs_axis = kind_of(assignment, WritingExercise).needs_axis
    return lines, list(draft_content.problems(lines, [], assignment.member.project, needs_axis=needs_axis))


@action
def submit_sketch(
    *, assignment: Assignment, content: object, by: Member, revision: int | None = None
) -> Sketch:
    held = leases.lock(assignment, by)
    kind, stored = kind_of(held, WritingExercise), draft_content.Sheet.read(content).stored()
    leases.require_revision(held, revision)
    if leases.is_repeat(held, stored):
        return Sketch.objects.get(assignment=held)
    leases.require_held(held)
    lines, problems = checked(held, stored)
    if problems:
        raise Refused(*numbered([line.key for line in lines], problems))
    sketch = Sketch.objects.create(exercise=exercise_of(held), **leases.finish(held, stored))
    SketchLine.objects.bulk_create(
        SketchLine(
            project_id=by.project_id,
            sketch=sketch,
            position=position,
            text=line.text.strip(),
            points=line.points,
            axis=line.axis,
            rationale=line.rationale.strip(),
        )
        for position, line in enumerate(lines, 1)
    )
    SUBMITTED.log(by, sketch.id, case=held.case_id, content=stored, kind=kind.key)
    kind.submitted(held, sketch)
    return sketch
