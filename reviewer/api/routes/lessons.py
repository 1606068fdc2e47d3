"""Improving a judge with an audit's grades."""

from typing import Annotated, Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from ninja import Query
from pydantic import Field

from benchmark.audits.judge_gain import JudgeOutcome
from benchmark.providers.calls import Settings
from benchmark.scores.guidance import LONGEST_NOTE
from reviewer.api.auth import Call, route
from reviewer.api.exposure import disclose
from reviewer.api.idempotency import Outcome, once
from reviewer.api.routes import operations as calls
from reviewer.api.schemas import (
    Consent,
    Dollars,
    Figure,
    Id,
    Line,
    Name,
    Page,
    Paging,
    Sent,
    Shape,
    Text,
    page,
)
from reviewer.audits import models
from reviewer.audits.access import looked_at, the_audit
from reviewer.audits.lessons import actions, comparison, drafts
from reviewer.audits.lessons.errors import Development, exposures_of
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import RESULT_READERS
from reviewer.runs import definitions
from reviewer.runs.execution import operations
from reviewer.runs.models import Endpoint, Judge, Operation
from reviewer.runs.names import named
from reviewer.work import blinding

TAG = "Improving a judge"


class OfJudge(Consent):
    judge: Name | None = None
    """Needed if the run has several."""


class JudgeError(Shape):
    case: str
    answer: UUID
    grades: list[str]
    """Each clinician's: yes, no or unsure."""
    comments: list[str]
    ruling: str | None
    reason: str | None
    """The adjudicator's."""


class ErrorGroup(Shape):
    criterion: str
    is_penalty: bool
    judge_said: bool
    graded: int
    """Answers in the development half that have this criterion."""
    errors: list[JudgeError]


class DraftedNote(Shape):
    criterion: str
    note: str
    draft: UUID


class JudgeErrors(Shape):
    groups: list[ErrorGroup]
    """Repeated errors first, and among them missed harms."""
    drafts: list[DraftedNote]
    """Notes that a model drafted. To approve one, send it with a new lesson."""
    drafting: calls.State | None
    """Null if no drafts were asked for."""
    drafting_note: str
    """Why that stopped, or is waiting."""


class JudgeToTeach(Sent):
    judge: Name
    """The one to improve."""
    endpoint: Name | None = None
    """Unless given, the one where that judge last ran."""
    model: Line | None = None
    """Unless given, that judge's."""
    input_price: Dollars | None = None
    output_price: Dollars | None = None
    max_cost: Dollars | None = None


class NoteDrafting(Shape):
    calls: int


class ApprovedNote(Sent):
    criterion: Text
    note: Annotated[Text, Field(max_length=LONGEST_NOTE)]
    """If empty, the old judge's note is dropped."""
    draft: Id | None = None
    """The one that it came from. The note is refused if that has been withdrawn, as by an erasure."""


class NewLesson(JudgeToTeach):
    name: Name
    """The new version's."""
    notes: list[ApprovedNote] = Field([], max_length=1000)
    start: bool = True
    """If false, the calls are only planned, so that you can read their estimate and then resume them."""


class ToCompare(Sent):
    judge: Name
    """The new version."""


class JudgeGain(Shape):
    old: float | None
    new: float | None
    difference: Figure


class JudgeComparison(Shape):
    outcome: JudgeOutcome
    conclusion: str
    answers: int
    cases: int
    agreement: JudgeGain
    """The weighted share of clinicians' grades that each judge agreed with."""
    harms_caught: JudgeGain
    criteria_taught: int
    criteria_tested: int
    """Those of them that a held-out answer has."""
    unjudged: int


class Lesson(Shape):
    """What “improve_judge --json” prints."""

    judge: str
    parent: str
    audit: str
    examples: int
    notes: int
    lost: int
    """Examples and notes whose answers were erased or became holdouts."""
    fingerprint: str
    fingerprint_when_made: str
    operation: UUID | None
    """Its calls on the audit's run."""
    comparison: JudgeComparison | None
    held_out_uses: int
    cautions: list[str]


def _judge(audit: models.Audit, name: str | None) -> Judge:
    judges = audit.frame.run.judges.all()
    return judges[0] if name is None and len(judges) == 1 else named(judges, name or "", "judge of this run")


def _asked(member: Member, audit: models.Audit, body: JudgeToTeach) -> dict[str, Any]:
    """The arguments that drafting and improving share."""
    judge = _judge(audit, body.judge)
    last = definitions.last_endpoint(judge)
    if not (body.endpoint or (last and last.name)):
        message = _(
            "body.endpoint: the judge “%(name)s” has called no model here, at a named endpoint. Give one."
        )
        raise Refused(message % {"name": judge.name})
    endpoint = named(
        Endpoint.objects.exclude(name=""), body.endpoint or (last.name if last else ""), "endpoint"
    )
    settings = {"max_tokens": definitions.VERDICT_TOKENS, **judge.settings}
    settings["model"] = body.model or settings.get("model", "")
    money = {name: getattr(body, name) for name in ("input_price", "output_price", "max_cost")}
    terms = definitions.Terms(endpoint, **money)
    return {"audit": audit, "judge": judge, "settings": Settings(**settings), "terms": terms, "by": member}


def _start(operation: Operation, member: Member) -> None:
    """Asked again after it has finished, it tries its misses again."""
    operations.start(operation=operation, retry=operation.state == Operation.State.DONE, by=member)


def _lesson(audit: models.Audit, judge: str) -> Lesson:
    return Lesson(**comparison.as_json(get_object_or_404(audit.lessons, judge=judge)))


@route(TAG, "GET /audits/{audit}/errors", JudgeErrors, *RESULT_READERS)
def get_judge_errors(request: Call, audit: UUID, asked: Query[OfJudge]) -> JudgeErrors:
    """A judge's errors in the development half, by criterion and direction, with any drafted notes.

    What is returned is recorded as seen. Cases on which you have unfinished work are left out.
    """
    evidence, hidden = looked_at(request.member, audit), set(blinding.hidden_cases(request.member))
    development = Development(evidence, _judge(evidence.audit, asked.judge))
    groups = development.groups(hidden)
    exposures, readable = exposures_of([error for group in groups for error in group.errors]), []
    for draft in drafts.drafts_of(development).values():
        own = drafts.exposures_of(draft)
        if not any(case in hidden for _secret, case, _subject in own):
            exposures += own
            readable.append(DraftedNote(criterion=draft.criterion.text, note=draft.text, draft=draft.id))
    disclose(request.member, exposures, accepted=asked.accept_exposure)
    drafting = drafts.operation_of(evidence.audit, development.judge)
    return JudgeErrors(
        groups=[
            ErrorGroup(
                criterion=group.text,
                is_penalty=group.is_penalty,
                judge_said=group.verdict,
                graded=group.graded,
                errors=[
                    JudgeError(
                        case=error.item.selection.case.key,
                        answer=error.item.selection.answer_id,
                        grades=[grade.value for grade in error.grades],
                        comments=error.comments,
                        ruling=error.ruled,
                        reason=error.ruling.reason if error.ruling else None,
                    )
                    for error in group.errors
                ],
            )
            for group in groups
        ],
        drafts=readable,
        drafting=calls.State(drafting.state) if drafting else None,
        drafting_note=drafting.note if drafting else "",
    )


@route(TAG, "POST /audits/{audit}/drafts", NoteDrafting, Role.AUDITOR)
def draft_judge_notes(request: Call, audit: UUID, body: JudgeToTeach) -> NoteDrafting:
    """Have a model draft notes on a judge's errors. It returns at once: poll the judge's errors for them."""
    member, found = request.member, the_audit(request.member, audit)

    def write() -> Outcome:
        operation = drafts.plan_drafts(**_asked(member, found, body))
        _start(operation, member)
        return Outcome({"operation": str(operation.id)})

    return NoteDrafting(calls=Operation.objects.get(id=once(request, write).ids["operation"]).to_do)


@route(TAG, "POST /audits/{audit}/lessons", Lesson, Role.AUDITOR)
def improve_judge(request: Call, audit: UUID, body: NewLesson) -> Lesson:
    """Make a new version, and have it judge the held-out half. Poll its operation, and then compare."""
    member, found = request.member, the_audit(request.member, audit)

    def write() -> Outcome:
        drafts.require_standing({note.draft: note.criterion for note in body.notes if note.draft}, member)
        notes = [(note.criterion, note.note) for note in body.notes]
        operation = actions.improve_judge(**_asked(member, found, body), name=body.name, notes=notes)
        if body.start:
            _start(operation, member)
        else:
            operations.measure(operation)
        return Outcome({"judge": str(operation.judge_id)})

    return _lesson(found, once(request, write).ids["judge"])


@route(TAG, "POST /audits/{audit}/lessons/compare", Lesson, Role.AUDITOR)
def compare_taught_judge(request: Call, audit: UUID, body: ToCompare) -> Lesson:
    """Compare a new version with the old on the held-out half. That is done once, and counts as a use."""
    found = the_audit(request.member, audit)

    def write() -> Outcome:
        judge = named(Judge.objects.filter(lesson__audit=found), body.judge, "judge taught by this audit")
        comparison.compare(lesson=judge.lesson, by=request.member)
        return Outcome({"judge": str(judge.id)})

    return _lesson(found, once(request, write).ids["judge"])


@route(TAG, "GET /audits/{audit}/lessons", Page[Lesson], *RESULT_READERS)
def list_lessons(request: Call, audit: UUID, asked: Query[Paging]) -> Page[Lesson]:
    """The judges that this audit taught, each with its comparison if that has been made."""
    lessons = the_audit(request.member, audit).lessons.order_by("judge__created_at")
    return page(request, lessons, asked, lambda rows: [Lesson(**comparison.as_json(row)) for row in rows])
