"""An adjudicator's alignment of one lay rubric with the experts'. It changes neither."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.rubrics import matching
from reviewer.projects import taxonomy
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import RubricEntry
from reviewer.studies.exercises.models import Sketch, SketchLine
from reviewer.studies.lay.kinds import ALIGN
from reviewer.studies.lay.models import Alignment, LayCase, Match, Relation
from reviewer.work.assignments import leases
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment

ALIGNED = EventType("lay.aligned", gettext_lazy("Lay rubric compared with the experts'"))


@dataclass(frozen=True)
class Row:
    """One lay criterion, as the form has it so far. Its fields are named by positions."""

    line: SketchLine
    relation: str
    counterparts: list[RubricEntry]
    axis: str


class Desk:
    def __init__(self, assignment: Assignment) -> None:
        self.sketch = Sketch.objects.select_related("exercise").get(id=assignment.slot.subject)
        self.lines = list(self.sketch.lines.all())
        self.entries = versions.entries_of(LayCase.objects.get(exercise=self.sketch.exercise).rubric_id)
        self.axes = taxonomy.terms(assignment.member.project, "axis")

    def rows(self, fields: Mapping[str, str]) -> list[Row]:
        return [
            Row(
                line,
                fields.get(f"relation-{line.position}", ""),
                [entry for entry in self.entries if fields.get(f"with-{line.position}-{entry.position}")],
                fields.get(f"axis-{line.position}", ""),
            )
            for line in self.lines
        ]

    def suggestions(self) -> dict[SketchLine, RubricEntry]:
        lay = [matching.Criterion(line.text) for line in self.lines]
        pairs = matching.suggest(lay, [matching.Criterion(entry.text) for entry in self.entries])
        return {self.lines[i]: self.entries[j] for i, j in pairs}

    def problems(self, row: Row) -> Iterator[str]:
        if row.relation not in Relation.values:
            yield _("Say whether it is the same as one of the experts', contradicts one, or has no match.")
        elif row.relation != Relation.UNMATCHED:
            if not row.counterparts:
                yield _("Tick the experts' criterion that it goes with.")
        elif row.counterparts:
            yield _("You chose “No match”, and also ticked one of the experts' criteria.")
        elif row.axis not in {axis["key"] for axis in self.axes}:
            yield _("Choose the aspect of care that it is about.")


@action
def submit_alignment(*, assignment: Assignment, fields: Mapping[str, str], by: Member) -> Alignment:
    """For lay criterion N, `fields` has relation-N, and with-N-M for each counterpart M or else axis-N."""
    held = leases.lock(assignment, by, ALIGN)
    content = FormContent.read({"fields": fields})
    if leases.is_repeat(held, content.stored()):
        return Alignment.objects.get(assignment=held)
    leases.require_held(held)
    desk = Desk(held)
    rows = desk.rows(content.fields)
    if problems := [
        _("Lay criterion %(number)d: %(problem)s") % {"number": row.line.position, "problem": problem}
        for row in rows
        for problem in desk.problems(row)
    ]:
        raise Refused(*problems)
    alignment = Alignment.objects.create(sketch=desk.sketch, **leases.finish(held, content.stored()))
    Match.objects.bulk_create(
        Match(
            project_id=by.project_id,
            alignment=alignment,
            line=row.line,
            relation=row.relation,
            criterion_id=entry.criterion_id if entry else None,
            axis="" if entry else row.axis,
        )
        for row in rows
        for entry in row.counterparts or (None,)
    )
    ALIGNED.log(by, alignment.id, case=held.case_id, content=content.stored())
    return alignment
