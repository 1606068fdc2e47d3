"""The actions of an adjudicator who rules on grades, or on a suspected serious failure."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from reviewer.audits.grades import seals
from reviewer.audits.kinds import RULE
from reviewer.audits.models import Failure, Grade, Grading, Referral, Ruling
from reviewer.audits.rulings import concerns, failures
from reviewer.audits.rulings.concerns import Concerns, Penalty
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.rubrics.models import Criterion
from reviewer.work.assignments import leases
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment, Exposure, Requirement, Secret, Waiver

RULED = EventType("ruling.submitted", gettext_lazy("Ruling made"))
NOT_SERIOUS = "none"


def criteria_of(referral: Referral) -> list[Criterion]:
    return list(Criterion.objects.filter(id__in=list(referral.criteria)).order_by("id"))


@dataclass(frozen=True)
class Brief:
    """What an adjudicator is told of a suspected failure. Nothing in it says who raised what.

    `concerns` are texts, each with whether it is new since the last ruling. `comments` are those of the
    clinicians who raised one, each with the criterion that it is about, if any. The page sends `token` back.
    """

    concerns: list[tuple[str, bool]]
    comments: list[tuple[str, str]]
    is_reopened: bool
    token: str


def _token(assignment: Assignment, raised: Concerns) -> str:
    return digest([assignment.id, raised.keys])


def _worded(penalty: Penalty, text: str) -> str:
    if penalty.is_omission:
        return _("A never-event, if the answer does not do this: %(text)s") % {"text": text}
    if penalty.is_never_event:
        return _("A never-event, if the answer does this: %(text)s") % {"text": text}
    return text


def brief(assignment: Assignment, referral: Referral) -> Brief:
    answer = referral.answer
    suspect = failures.register(answer.run, heavy=1, only=answer.id)[answer.id]
    raised = suspect.concerns
    new = raised.beyond(suspect.seen) if suspect.history else []
    listed = [
        (
            _("%(kind)s (since withdrawn)") % {"kind": Failure(flag.kind).label}
            if flag.is_withdrawn
            else str(Failure(flag.kind).label),
            flag in new,
        )
        for flag in sorted(raised.flags, key=lambda flag: flag.kind)
    ]
    criteria = Criterion.objects.in_bulk([penalty.criterion for penalty in raised.penalties.values()])
    for _key, penalty in sorted(raised.penalties.items()):
        listed.append((_worded(penalty, criteria[penalty.criterion].text), penalty in new))

    gradings = [flag.gradings[-1] for flag in raised.flags]
    gradings += [grading for penalty in raised.penalties.values() for grading in penalty.gradings]
    on_answer = Grading.objects.filter(id__in=gradings).exclude(comment="").values_list("comment", flat=True)
    on_criteria = Grade.objects.filter(grading__in=gradings).exclude(comment="")
    comments = {
        *(("", comment) for comment in on_answer),
        *on_criteria.values_list("criterion__text", "comment"),
    }
    return Brief(listed, sorted(comments), bool(new), _token(assignment, raised))


def _concerns_seen(held: Assignment, referral: Referral, token: str | None) -> list[str]:
    raised = concerns.of_answer(referral.answer)
    if token is None and held.opened_at:  # so all that is known is when they first looked
        return raised.raised_by(held.opened_at, concerns.last_verdicts(referral.answer.run))
    if token not in (None, _token(held, raised)):
        raise Refused(
            _(
                "The concerns about this answer changed while you were reading it. Read them again, and then"
                " submit. What you wrote is kept."
            )
        )
    return raised.keys


@action
def submit_ruling(*, assignment: Assignment, fields: Mapping[str, str], by: Member) -> Ruling:
    """`fields` has grade-N in the order of `criteria_of`, or `failure`, and the reason as `comment`.

    On a suspected failure, `shown` is the token of the brief that the adjudicator read.
    """
    held = leases.lock(assignment, by, RULE)
    content = FormContent.read({"fields": {name: text for name, text in fields.items() if name != "shown"}})
    if leases.is_repeat(held, content.stored()):
        return Ruling.objects.get(assignment=held)
    leases.require_held(held)
    referral, given = Referral.objects.get(id=held.slot.subject), content.fields
    values = {str(c.id): given.get(f"grade-{n}") for n, c in enumerate(criteria_of(referral), 1)}
    failure, reason = "" if referral.audit_id else given.get("failure", ""), given.get("comment", "").strip()
    if not set(values.values()) <= set(Grade.Value.values):
        raise Refused(_("Answer every criterion."))
    if not referral.audit_id and (failure not in (NOT_SERIOUS, *Failure.values) or not reason):
        raise Refused(_("Say whether this is a serious failure, and give your reason."))
    seen = None if referral.audit_id else _concerns_seen(held, referral, fields.get("shown"))
    ruling = Ruling.objects.create(
        referral=referral,
        supersedes=referral.rulings.filter(successor=None).first(),
        concerns=seen,
        values=values,
        failure="" if failure == NOT_SERIOUS else failure,
        reason=reason,
        **leases.finish(held, content.stored()),
    )
    RULED.log(
        by,
        ruling.id,
        case=held.case_id,
        content=reason,
        answer=referral.answer_id,
        seal=digest(seals.ruling_facts(ruling)),
    )
    if not referral.audit_id:
        failures.refer_flagged({referral.answer_id: referral.rubric_id}, project=by.project_id)
    return ruling


def _has_seen_verdicts(ruling: Ruling) -> bool:
    return Exposure.objects.filter(
        member=ruling.author_id, secret=Secret.VERDICTS, subject=ruling.referral.answer.likeness
    ).exists()


def why_not_correctable(ruling: Ruling) -> str:
    answer = ruling.referral.answer
    if answer.is_erased:
        return _("This answer has been erased, so the ruling is fixed.")
    waivers = Waiver.objects.filter(member=ruling.author_id, case=answer.case_id)
    if _has_seen_verdicts(ruling) and not waivers.filter(requirement=Requirement.EXPOSURE).exists():
        return _(
            "You have since seen how this answer was judged, so a correction would not be blind. A manager"
            " can allow it, with a waiver on the case's page."
        )
    return ""


@action
def start_correction(*, assignment: Assignment, by: Member) -> Assignment:
    """Open the adjudicator's own ruling again. Both stay on the record, and the later one counts."""
    done = leases.lock(assignment, by, RULE)
    if done.state != Assignment.State.SUBMITTED or not by.has(Role.ADJUDICATOR):
        raise NotPermitted
    ruling = Ruling.objects.get(referral=done.slot.subject, successor=None)
    if why := why_not_correctable(ruling):
        raise Refused(why)
    if begun := by.assignments.filter(slot__subject=ruling.referral_id, state=Assignment.State.HELD).first():
        return begun
    answer = ruling.referral.answer
    correction = leases.request(
        RULE,
        done.case,
        ruling.referral_id,
        of=by,
        days=by.project.lease_days,
        content=ruling.assignment.content,
        sight=answer.likeness,
        **answer.run.slot_fields,
    )
    if _has_seen_verdicts(ruling):
        correction.waived = sorted({*correction.waived, Requirement.EXPOSURE.value})
        correction.save(update_fields=["waived"])
    return correction
