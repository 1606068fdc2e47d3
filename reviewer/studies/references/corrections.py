"""One set of known grades for each answer.

A reference is sealed, so a correction is a new one. What was set up or graded with the old one follows it.
"""

from collections import defaultdict
from uuid import UUID

from reviewer.projects.models import Project
from reviewer.studies.calibration.models import Resolution
from reviewer.studies.exercises.models import Reference


class Corrections:
    """`replaced` has each reference that no longer stands, with its successor if it has one."""

    def __init__(self, project: Project) -> None:
        self.replaced: dict[UUID, UUID | None] = {}
        self._follow_meetings(project)
        self._keep_the_latest(project)

    def standing(self, reference: UUID | None) -> UUID | None:
        """Itself, or what replaced it. `None` if its grades were corrected and no new ones were kept."""
        while reference in self.replaced:
            reference = self.replaced[reference]
        return reference

    def _follow_meetings(self, project: Project) -> None:
        """Of what a meeting kept for one case, only the grades that it agreed last can stand."""
        by_case = defaultdict(list)
        resolutions = Resolution.objects.filter(project=project).order_by("made_at")
        for exercise, reference, values in resolutions.values_list("exercise", "reference", "values"):
            by_case[exercise].append((reference, values))
        for history in by_case.values():
            agreed = history[-1][1]
            last = next((id for id, values in reversed(history) if id and values == agreed), None)
            self.replaced |= {id: last for id, _values in history if id and id != last}

    def _keep_the_latest(self, project: Project) -> None:
        """A manager, an audit and a meeting may each have graded the same words on the same rubric."""
        references = Reference.objects.filter(project=project).exclude(text="").exclude(id__in=self.replaced)
        latest: dict[tuple[UUID, str], UUID] = {}
        for id, rubric, text in references.order_by("-made_at").values_list("id", "rubric", "text"):
            if latest.setdefault((rubric, text), id) != id:
                self.replaced[id] = latest[rubric, text]
