"""What someone may see of a closed round, and the record of what its meeting agreed."""

from collections.abc import Mapping, Sequence

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.projects import protocol
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Feature, Member, Role
from reviewer.projects.permissions import lock_case, lock_project, require
from reviewer.rubrics.models import RubricEntry
from reviewer.runs.models import likeness_of
from reviewer.studies.calibration.models import CalibrationRound, Minute, Resolution
from reviewer.studies.exercises.models import Exercise, Reference
from reviewer.studies.features import require_feature
from reviewer.studies.references.actions import retire
from reviewer.studies.references.visibility import usable
from reviewer.work import blinding
from reviewer.work.models import Assignment, Secret

RESOLVED = EventType("calibration.resolved", gettext_lazy("Agreement on a calibration case recorded"))
MINUTED = EventType("calibration.minuted", gettext_lazy("Calibration meeting recorded"))


def visible(round: CalibrationRound, member: Member) -> list[Exercise]:
    """A clinician sees only the cases that they did, and so none that their own limits kept from them."""
    if not round.closed_at:
        return []
    exercises = round.exercises.exclude(case__in=blinding.hidden_cases(member))
    if not member.is_manager:
        done = member.assignments.filter(state=Assignment.State.SUBMITTED)
        exercises = exercises.filter(id__in=done.values("slot__subject"))
    return list(exercises.select_related("case", "case_version"))


def exposures(exercises: Sequence[Exercise], member: Member) -> list[blinding.ExposureKey]:
    """Colleagues' drafts say what a good answer holds, so they bar work on the rubric just as answers do."""
    cases = [exercise.case_id for exercise in exercises]
    # A clinician's own part is on record already, so the meeting costs them nothing more.
    grades = Secret.VERDICTS if member.is_manager else Secret.GRADES
    return [
        *blinding.of_cases(Secret.ANSWERS, cases),
        *blinding.of_cases(Secret.RUBRIC, cases),
        *((grades, e.case_id, likeness_of(e.case_id, e.text)) for e in exercises if e.rubric_id),
    ]


def _require_meeting(round: CalibrationRound, by: Member) -> None:
    by.project = lock_project(by.project_id)
    require(by, Role.MANAGER, on=round)
    require_feature(by, Feature.CALIBRATION)
    round.refresh_from_db()
    if not round.closed_at:
        raise Refused(_("The round is still open."))


def kept_reference(exercise: Exercise) -> Reference | None:
    """The known grades that came from this case of a meeting, if they are in use."""
    return usable(exercise.project).filter(id__in=exercise.resolutions.values("reference")).first()


def _reference_for(
    exercise: Exercise, values: Mapping[str, str], kept: Reference | None, by: Member
) -> Reference:
    if kept and kept.values == values:
        return kept
    assert exercise.rubric
    return Reference.objects.create(
        project=by.project,
        case_id=exercise.case_id,
        rubric=exercise.rubric,
        answer_id=exercise.answer_id,
        text=exercise.text,
        values=dict(values),
        source=Reference.Source.MEETING,
        made_by=by,
    )


@action
def resolve(
    *, exercise: Exercise, values: Mapping[str, str], note: str, as_reference: bool, by: Member
) -> Resolution:
    """`values` has "yes" or "no" for each criterion on which the meeting agreed.

    Recording a case again corrects it, and any known grades that were kept before give way (`Corrections`).
    """
    round = CalibrationRound.objects.get(id=exercise.series)
    _require_meeting(round, by)
    lock_case(exercise.case_id).require_text()
    if exercise not in visible(round, by):
        raise NotPermitted
    exercise.refresh_from_db()
    entries = RubricEntry.objects.filter(rubric=exercise.rubric_id)
    criteria = {str(id) for id in entries.values_list("criterion", flat=True)}
    if not (values.keys() <= criteria and set(values.values()) <= {"yes", "no"}):
        raise Refused(_("Agree on Yes or No, for this case's own criteria."))
    if not (values or note.strip()):
        raise Refused(_("Say what was agreed."))
    blinding.show(exposures=exposures([exercise], by), to=by)
    if as_reference and (not (exercise.rubric and exercise.text) or values.keys() != criteria):
        raise Refused(
            _("To keep these as known grades, agree on Yes or No for every criterion.")
            if exercise.text
            else _("This answer's text has been erased, so it cannot be kept with known grades.")
        )
    last, kept = exercise.resolutions.order_by("made_at").last(), kept_reference(exercise)
    if last and (last.values, last.note, kept is not None) == (values, note.strip(), as_reference):
        return last  # sent twice
    reference = _reference_for(exercise, values, kept, by) if as_reference else None
    if kept and not as_reference and kept.values == values:
        retire(kept, by)
    resolution = Resolution.objects.create(
        project=by.project,
        exercise=exercise,
        values=dict(values),
        note=note.strip(),
        reference=reference,
        made_by=by,
    )
    RESOLVED.log(by, resolution.id, case=exercise.case_id, content=[resolution.values, resolution.note])
    return resolution


@action
def minute(*, round: CalibrationRound, note: str, guidelines: str, based_on: int, by: Member) -> Minute:
    """If `guidelines` differ from version `based_on`, which must be the current one, they are published."""
    _require_meeting(round, by)
    current = protocol.current_guidelines(by.project)
    if not (note.strip() and guidelines.strip()):
        raise Refused(_("Say what was agreed, and leave the guidelines some text."))
    last = round.minutes.order_by("made_at").last()
    if last and last.note == note.strip() and guidelines.replace("\r\n", "\n").strip() == current.text:
        return last  # sent twice
    if based_on != current.number:
        raise Refused(
            _("The guidelines have changed since you opened this page. Copy your text, and open it again.")
        )
    published = protocol.publish_guidelines(text=guidelines, by=by)
    made = Minute.objects.create(
        project=by.project,
        round=round,
        note=note.strip(),
        guidelines=None if published == current else published,
        made_by=by,
    )
    MINUTED.log(by, made.id, content=made.note, number=round.number)
    return made
