"""Actions that turn two drafts into proposals, and put them to the drafters."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.notices import some_of
from benchmark.retention import Stance
from benchmark.rubrics.consensus import Protocol, Question, questions
from benchmark.rubrics.diff import Piece, pieces
from reviewer.projects import families
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_cases
from reviewer.rubrics.kinds import CONFIRM, MERGING, THIRD_REVIEW, round_of
from reviewer.rubrics.models import Adjudication, Confirmation, DraftCriterion, Proposal, Reply, Round
from reviewer.rubrics.rounds import outcomes, states
from reviewer.rubrics.rounds.adjudication_content import Desk
from reviewer.rubrics.rounds.adjudication_rows import Merge
from reviewer.rubrics.rounds.draft_actions import numbered
from reviewer.work.assignments import leases
from reviewer.work.content import FormContent
from reviewer.work.kinds import KINDS
from reviewer.work.models import RUBRIC_CASE, Assignment, Ending, Secret

ADJUDICATED = EventType("adjudication.submitted", gettext_lazy("Adjudication submitted"))
CONFIRMED = EventType("confirmation.submitted", gettext_lazy("Confirmation answered"))


@action
def submit_adjudication(
    *, assignment: Assignment, content: object, by: Member, revision: int | None = None
) -> Adjudication:
    if assignment.kind == THIRD_REVIEW.key:
        # Locks go by id, so those that `_take_back_grading` needs are taken together with the case's.
        graded = _grading_near(round_of(assignment)).values_list("case", flat=True)
        lock_cases([assignment.case_id, *graded])
    held = leases.lock(assignment, by, *MERGING)
    merge = Merge.read(content)
    leases.require_revision(held, revision)
    if leases.is_repeat(held, merge.stored()):
        return Adjudication.objects.get(assignment=held)
    leases.require_held(held)
    round = round_of(held)
    desk = Desk(round, by)
    rows = desk.laid_out(merge)
    if found := list(desk.problems(rows)):
        raise Refused(*numbered([row.key for row in rows], found))

    adjudication = Adjudication.objects.create(round=round, **leases.finish(held, merge.stored()))
    ids = {row.key: uuid.uuid4() for row in rows}
    proposals = Proposal.objects.bulk_create(
        Proposal(
            id=ids[row.key],
            project_id=round.project_id,
            adjudication=adjudication,
            position=position,
            text=desk.text(row),
            points=desk.points(row),
            axis=desk.axis(row),
            sources=list(dict.fromkeys(row.sources)),
            stance=row.stance,
            reason=row.reason.strip() if row.stance == Stance.OPPOSE else "",
            opposite=ids[row.opposite] if row.opposite else None,
            replaces=ids[row.replaces] if row.replaces else None,
        )
        for position, row in enumerate(rows, 1)
    )
    made = [
        [p.id, p.text, p.points, p.axis, p.sources, p.stance, p.reason, p.opposite, p.replaces]
        for p in proposals
    ]
    ADJUDICATED.log(by, adjudication.id, case=round.case_id, content=made, round=round.id)

    round.adjudicator = by
    states.move(round, Round.State.CONFIRMING)
    ask_drafters(round)
    return adjudication


def ask_drafters(round: Round) -> None:
    """Ask each drafter who has something to confirm. If there is none, the round ends."""
    adjudication = outcomes.adjudication_of(round)
    proposals = outcomes.rule_inputs(round, list(adjudication.proposals.all())).values()
    asked = {seat for proposal in proposals for seat in questions(proposal, Protocol(round.protocol))}
    asked -= set(adjudication.confirmations.values_list("seat", flat=True))
    for drafter in Member.objects.filter(id__in=[round.drafter_ids[seat] for seat in asked]):
        if drafter.has(Role.EXPERT):
            if round.is_third_review:
                _take_back_grading(round, drafter)
            leases.request(CONFIRM, round.case, round.id, of=drafter, days=round.project.confirmation_days)
    outcomes.conclude_if_answered(round)


def _grading_near(round: Round) -> QuerySet[Assignment]:
    """The drafters' work in hand on answers to the round's case, or to its family."""
    family = families.family_of(round.case_id)
    return Assignment.objects.filter(
        Q(case__in=family) | Q((RUBRIC_CASE, round.case_id)),
        member__in=round.drafter_ids.values(),
        state=Assignment.State.HELD,
        kind__in=[
            key for key, kind in KINDS.items() if Secret.POINTS in kind.hides or kind.shows & CONFIRM.hides
        ],
    )


def _take_back_grading(round: Round, drafter: Member) -> None:
    """In a third review the drafters were free to grade, but a confirmation shows points and hides answers.

    The work returns to the pool, and whatever they had entered comes back with it if they get it again.
    """
    leases.end(list(_grading_near(round).filter(member=drafter).select_related("slot")), Ending.REASSIGNED)


@dataclass(frozen=True)
class Asked:
    """A proposal that is put to a drafter. `own` is what they wrote that bears on it."""

    proposal: Proposal
    question: Question
    own: list[DraftCriterion]
    is_between_two: bool = False

    @property
    def field(self) -> str:
        return f"stance-{self.proposal.id}"

    @property
    def comment_field(self) -> str:
        return f"comment-{self.proposal.id}"

    @property
    def stances(self) -> list[Stance]:
        # Having written it is agreeing, so on a change to it there is no middle way. Nor is there
        # between two, where having no view would drop it just as opposing does.
        may_abstain = not (self.is_own or self.is_between_two)
        return [Stance.AGREE, *([Stance.NONE] if may_abstain else []), Stance.OPPOSE]

    @property
    def is_own(self) -> bool:
        return self.question in (Question.POINTS, Question.AMENDED)

    @cached_property
    def new_wording(self) -> list[Piece]:
        """How the wording differs from that which they kept or fixed, if it does."""
        is_reviewed = self.is_own and self.own[0].original_id
        if is_reviewed and self.own[0].text != self.proposal.text:
            return pieces(self.own[0].text, self.proposal.text)
        return []


def asked_of(round: Round, seat: str) -> list[Asked]:
    proposals = {proposal.id: proposal for proposal in outcomes.adjudication_of(round).proposals.all()}
    inputs = outcomes.rule_inputs(round, list(proposals.values()))
    own = {id: criterion for id, criterion in Desk(round).criteria.items() if criterion.draft.seat == seat}
    found = []
    for proposal in proposals.values():
        if question := questions(inputs[proposal.id], Protocol(round.protocol)).get(seat):
            related = [proposal, *(proposals[id] for id in (proposal.opposite, proposal.replaces) if id)]
            wrote = [own[id] for p in related for id in p.sources if id in own]
            found.append(Asked(proposal, question, wrote, round.is_two_person))
    return found


@action
def submit_confirmation(*, assignment: Assignment, fields: Mapping[str, str], by: Member) -> Confirmation:
    held = leases.lock(assignment, by, CONFIRM)
    content = FormContent.read({"fields": fields})
    if leases.is_repeat(held, content.stored()):
        return Confirmation.objects.get(assignment=held)
    leases.require_held(held)
    round = round_of(held)
    seat = str(round.seat_of(by))
    asked = asked_of(round, seat)
    if missing := [
        str(n) for n, item in enumerate(asked, 1) if content.fields.get(item.field) not in item.stances
    ]:
        raise Refused(
            _("Give your view of each criterion. Still open: %(numbers)s.") % {"numbers": some_of(missing)}
        )

    confirmation = Confirmation.objects.create(
        adjudication=outcomes.adjudication_of(round), seat=seat, **leases.finish(held, content.stored())
    )
    replies = Reply.objects.bulk_create(
        Reply(
            project_id=round.project_id,
            confirmation=confirmation,
            proposal=item.proposal,
            stance=content.fields[item.field],
            comment=content.fields.get(item.comment_field, "").strip(),
        )
        for item in asked
    )
    given = [[reply.proposal_id, reply.stance, reply.comment] for reply in replies]
    CONFIRMED.log(by, confirmation.id, case=round.case_id, content=given, round=round.id)
    outcomes.conclude_if_answered(round)
    return confirmation
