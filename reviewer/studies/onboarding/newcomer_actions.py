"""Actions of a newcomer, and of the adjudicator who marks their practice rubric."""

from collections.abc import Mapping
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.celery import enqueue
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Feature, Member
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.projects.protocol import current_guidelines
from reviewer.runs.models.results import likeness_of
from reviewer.studies.exercises.models import Reference, Sketch
from reviewer.studies.features import require_feature
from reviewer.studies.onboarding.assessment import conclude
from reviewer.studies.onboarding.kinds import APPRAISE, ASSESS, PRACTICE, SKETCH
from reviewer.studies.onboarding.models import Acceptance, Appraisal, Briefing, Terms
from reviewer.studies.onboarding.progress import Step, exercise_for, programme_of, standing_of
from reviewer.work import blinding
from reviewer.work.assignments import leases
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment, Secret, Slot

ACCEPTED = EventType("terms.accepted", gettext_lazy("Terms accepted"))
BRIEFED = EventType("guidelines.read", gettext_lazy("Guidelines read"))
# It does not say how it went: the log has readers who are not told that.
APPRAISED = EventType("practice_rubric.marked", gettext_lazy("Practice rubric marked"))
KIND_OF = {Step.PRACTICE: PRACTICE, Step.ASSESSMENT: ASSESS, Step.RUBRIC: SKETCH}


def _begin(by: Member) -> None:
    project = by.project = lock_project(by.project_id)
    require(by)
    require_feature(by, Feature.ONBOARDING)
    by.refresh_from_db()
    by.project = project


@action
def accept_terms(*, number: int, by: Member) -> None:
    """`number` is the version that they read."""
    _begin(by)
    if not number or number != by.project.terms_number:
        raise Refused(_("The terms changed while you were reading. Please read the new ones."))
    if by.terms_number < number:
        terms = Terms.objects.get(project=by.project, number=number)
        Acceptance.objects.create(project=by.project, member=by, terms=terms)
        by.terms_number = number
        by.save(update_fields=["terms_number"])
        ACCEPTED.log(by, terms.id, number=number)
        enqueue("reconsider", by.project_id)


@action
def read_guidelines(*, by: Member) -> None:
    _begin(by)
    if standing_of(by).step == Step.GUIDELINES:
        guidelines = current_guidelines(by.project)
        Briefing.objects.create(project=by.project, member=by, guidelines=guidelines)
        BRIEFED.log(by, guidelines.id, number=guidelines.number)


@action
def take_next(*, by: Member) -> Assignment | None:
    """The work of their next step, if it has any. A result that is due comes first, and alone."""
    _begin(by)
    programme = programme_of(by.project)
    chosen = Reference.objects.filter(id__in=[*programme.practice, *programme.items])
    lock_cases([*chosen.values_list("case", flat=True), *map(UUID, programme.rubric_cases)])
    standing = standing_of(by)
    if standing.step == Step.RESULT:
        conclude(by)
    if standing.step not in KIND_OF:
        return None
    if standing.held or standing.offer is None:
        return standing.held
    exercise = exercise_for(standing.offer, standing.series if standing.step == Step.ASSESSMENT else by.id)
    exercise.save(force_insert=True)
    # A rubric that was sent back, or whose time ran out, opens as they left it.
    earlier = Assignment.objects.filter(
        member=by, kind=SKETCH.key, case=exercise.case, content__isnull=False
    ).order_by("assigned_at")
    content = earlier.values_list("content", flat=True).last() if standing.step == Step.RUBRIC else None
    held = leases.request(
        KIND_OF[standing.step], exercise.case, exercise.id, of=by, days=by.project.lease_days, content=content
    )
    sight = likeness_of(exercise.case_id, exercise.text) if exercise.text else None
    Slot.objects.filter(id=held.slot_id).update(sight=sight, group=exercise.id)
    Assignment.objects.filter(id=held.id).update(group=exercise.id)
    return Assignment.objects.select_related("slot", "member__project").get(id=held.id)


@action
def submit_appraisal(*, assignment: Assignment, fields: Mapping[str, str], by: Member) -> Appraisal:
    """`fields` has `mark`, which is "ready" or "revise", `comment`, and perhaps comment-N for line N."""
    held = leases.lock(assignment, by, APPRAISE)
    content = FormContent.read({"fields": fields})
    if leases.is_repeat(held, content.stored()):
        return Appraisal.objects.get(assignment=held)
    leases.require_held(held)
    sketch, given = Sketch.objects.select_related("author__project").get(id=held.slot.subject), content.fields
    if given.get("mark") not in ("ready", "revise"):
        raise Refused(_("Say whether the writer is ready for real cases."))
    named = {"": "comment"} | {str(line.position): f"comment-{line.position}" for line in sketch.lines.all()}
    comments = {key: text for key, name in named.items() if (text := given.get(name, "").strip())}
    if given["mark"] == "revise" and not comments:
        raise Refused(_("Say what they should change."))
    appraisal = Appraisal.objects.create(
        sketch=sketch,
        is_ready=given["mark"] == "ready",
        comments=comments,
        **leases.finish(held, content.stored()),
    )
    # The comments may give away the case's own rubric, and the writer reads them while writing again.
    blinding.record(sketch.author, blinding.of_cases(Secret.RUBRIC, [held.case_id]))
    APPRAISED.log(by, appraisal.id, case=held.case_id, content=[appraisal.is_ready, comments])
    conclude(sketch.author)
    return appraisal
