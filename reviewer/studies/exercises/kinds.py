"""Bases for kinds of exercise. A subclass routes its own `key` to `views.grade` or `views.write`."""

from collections.abc import Iterable
from typing import Any, ClassVar

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from reviewer.projects.models import Role
from reviewer.projects.web.pages import url
from reviewer.rubrics.rounds import draft_content
from reviewer.studies.exercises.models import Marking, Sketch
from reviewer.work.content import FormKind
from reviewer.work.kinds import Json, Kind
from reviewer.work.models import Assignment, Secret


class ExerciseKind(Kind):
    role = Role.EXPERT
    precedence = 3
    lead: ClassVar[StrOrPromise] = ""
    thanks: ClassVar[StrOrPromise] = _("Thank you. Your work is in.")
    shows_record_next: ClassVar[bool] = False

    def record_url(self, assignment: Assignment) -> str:
        return url(assignment.member, "exercise_done", assignment.id)

    def submitted(self, assignment: Assignment, record: Marking | Sketch) -> None:
        """Inside the action that stored it, with the case locked."""


class GradingExercise(ExerciseKind, FormKind):
    shows = frozenset({Secret.ANSWERS, Secret.RUBRIC})
    hides = frozenset({Secret.VERDICTS, Secret.POINTS})
    about_answers = True


class WritingExercise(ExerciseKind):
    hides = frozenset({Secret.ANSWERS, Secret.RUBRIC})
    template: ClassVar[str] = "rubrics/write.html"
    needs_axis: ClassVar[bool] = True

    def clean(self, content: object) -> Json:
        return draft_content.Sheet.read(content).stored()

    def feedback(self, assignment: Assignment) -> dict[str, Any]:
        return {"hints": draft_content.hints_for(draft_content.Sheet.read(assignment.content or {}).lines)}

    def typed_text(self, assignment: Assignment) -> Iterable[str]:
        lines = draft_content.Sheet.read(assignment.content).lines
        return [text for line in lines for text in (line.text, line.rationale)]
