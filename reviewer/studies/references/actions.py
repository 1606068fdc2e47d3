"""Actions that add a reference, or take one out of use."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.audits.models import Audit, Counted, Grade, Grading, Selection
from reviewer.audits.rulings.disputes import rulings_on
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role, Stage
from reviewer.projects.permissions import lock_case, lock_cases, lock_project, require
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Rubric
from reviewer.runs.models.results import likeness_of
from reviewer.runs.visibility import sees_results
from reviewer.studies.exercises.models import Reference
from reviewer.studies.references.corrections import Corrections
from reviewer.studies.references.visibility import exposures_of, finished_case, require_references, usable
from reviewer.work import blinding
from reviewer.work.models import Requirement

TYPED = EventType("reference.typed", gettext_lazy("Reference answer written and graded"))
ADOPTED = EventType("references.adopted", gettext_lazy("Agreed answers of an audit made references"))
REMOVED = EventType("reference.removed", gettext_lazy("Reference answer removed"))
KNOWN = (Grade.Value.YES, Grade.Value.NO)


@action
def type_reference(
    *, rubric: Rubric, text: str, values: Mapping[str, str], notes: Mapping[str, str], by: Member
) -> Reference:
    """`values` and `notes` go by criterion id."""
    project = by.project = lock_project(by.project_id)
    case = lock_case(rubric.case_id)
    require(by, Role.MANAGER, on=rubric)
    require_references(by)
    if finished_case(project, case.key).rubric_number != rubric.number:
        raise Refused(_("This case's rubric has just changed. Check the grades again."))
    if not (text := text.replace("\r\n", "\n").strip()):
        raise Refused(_("Write the answer."))
    ids = [str(entry.criterion_id) for entry in versions.entries_of(rubric.id)]
    if any(values.get(id) not in KNOWN for id in ids):
        raise Refused(_("Answer Yes or No for every criterion."))
    if usable(project).filter(rubric=rubric, answer=None, text=text).exists():
        raise Refused(_("This answer is already a reference answer. Remove it first to change its grades."))
    reference = Reference.objects.create(
        project=project,
        case=case,
        rubric=rubric,
        text=text,
        values={id: values[id] for id in ids},
        notes={id: note for id in ids if (note := notes.get(id, "").strip())},
        source=Reference.Source.TYPED,
        made_by=by,
    )
    blinding.show(exposures=exposures_of(reference), to=by)
    TYPED.log(by, reference.id, case=case.id, content=[text, reference.values, reference.notes])
    return reference


def _was_blind(grading: Grading) -> bool:
    """Nothing shows that an imported grade was blind, unless its worksheet was given out here."""
    is_ours = grading.imported_by_id is None or grading.assignment.opened_at is not None
    return is_ours and Requirement.EXPOSURE not in grading.waived


def _settled(audit: Audit) -> Iterator[tuple[Selection, dict[str, str]]]:
    """Answers whose every criterion has a ruling, or the same Yes or No from two or more blind graders."""
    latest: dict[UUID, dict[UUID, Grading]] = defaultdict(dict)
    counted = Counted.objects.filter(selection__audit=audit).select_related("grading__assignment")
    for row in counted.order_by("grading__submitted_at").prefetch_related("grading__grades"):
        latest[row.selection_id][row.grading.author_id] = row.grading
    rulings = rulings_on(audit)
    selections = list(audit.selections.select_related("answer").defer("row"))
    entries = versions.entries_by_rubric({selection.rubric_id for selection in selections})
    for selection in selections:
        said = defaultdict(list)
        for grading in filter(_was_blind, latest[selection.id].values()):
            for grade in grading.grades.all():
                said[str(grade.criterion_id)].append(grade.value)
        values = {}
        for id in (str(entry.criterion_id) for entry in entries[selection.rubric_id]):
            ruling = rulings.get((selection.answer_id, id))
            agreed = said[id][0] if len(said[id]) > 1 and len(set(said[id])) == 1 else ""
            values[id] = ruling.values[id] if ruling else agreed
        if all(value in KNOWN for value in values.values()):
            yield selection, values


@action
def adopt_agreed(*, audit: Audit, by: Member) -> int:
    """Returns how many references are new. One that was removed does not come back."""
    project = by.project = lock_project(by.project_id)
    require(by, Role.AUDITOR, on=audit)
    require_references(by)
    if not sees_results(by):
        raise NotPermitted
    if audit.frame.run.script_id:
        raise Refused(
            _("A reference answer is a single reply, and this audit is of continued conversations.")
        )
    if Audit.objects.filter(id=audit.id, closed_at=None).exists():
        raise Refused(_("Close the audit first, so that its grades are fixed."))
    cases = lock_cases(audit.selections.values_list("case", flat=True))
    rows = Reference.objects.filter(project=project).values_list("rubric", "case", "text", "answer__likeness")
    had = {(rubric, likeness or likeness_of(case, text)) for rubric, case, text, likeness in rows}
    new = {
        (selection.rubric_id, selection.answer.likeness): Reference(
            project=project,
            case_id=selection.case_id,
            rubric_id=selection.rubric_id,
            answer=selection.answer,
            text=selection.answer.text,
            values=values,
            source=Reference.Source.AUDIT,
            made_by=by,
        )
        for selection, values in _settled(audit)
        if selection.answer.text.strip() and cases[selection.case_id].stage != Stage.WITHDRAWN
    }
    if made := Reference.objects.bulk_create([one for key, one in new.items() if key not in had]):
        ADOPTED.log(by, audit.id, count=len(made))
    return len(made)


@action
def remove_reference(*, reference: Reference, by: Member) -> None:
    by.project = lock_project(by.project_id)
    require(by, Role.MANAGER, Role.AUDITOR, on=reference)
    require_references(by)
    retire(reference, by)


def retire(reference: Reference, by: Member) -> None:
    """Without its text it is never given out again. Its grades stay, for the work that was marked by them.

    Those that it replaced go with it, or they would come back into use.
    """
    corrections = Corrections(by.project)
    earlier = [id for id in corrections.replaced if corrections.standing(id) == reference.id]
    if Reference.objects.filter(id__in=[reference.id, *earlier]).exclude(text="").update(text=""):
        REMOVED.log(by, reference.id, case=reference.case_id)
