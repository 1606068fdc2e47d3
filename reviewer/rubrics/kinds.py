"""The kinds of work in a round."""

from collections.abc import Iterable

from django.utils.translation import gettext_lazy

from benchmark.rubrics.consensus import Protocol, questions
from reviewer.projects.events import EventType
from reviewer.projects.models import Case, Role
from reviewer.projects.web.pages import url
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Round
from reviewer.rubrics.rounds import draft_content, explanations, outcomes, states
from reviewer.rubrics.rounds.adjudication_content import Desk
from reviewer.rubrics.rounds.adjudication_rows import Merge
from reviewer.work.assignments import leases
from reviewer.work.content import FormKind
from reviewer.work.kinds import Json, Kind
from reviewer.work.models import Assignment, Ending, Secret, Slot

VOIDED = EventType("adjudication.voided", gettext_lazy("Merge set aside: its adjudicator left"))


def round_of(assignment: Assignment) -> Round:
    round = Round.objects.get(id=assignment.slot.subject)
    round.project = assignment.member.project
    return round


class RoundWork(Kind):
    role = Role.EXPERT
    hides = barred_by = frozenset({Secret.ANSWERS})
    blind_until_settled = True

    def record_url(self, assignment: Assignment) -> str:
        return url(assignment.member, "submitted", assignment.id)


class Drafting(RoundWork):
    key = "draft"
    label = gettext_lazy("Write a rubric")
    precedence = 4
    hides = frozenset({Secret.ANSWERS, Secret.RUBRIC})

    def clean(self, content: object) -> Json:
        return draft_content.Sheet.read(content).stored()

    def feedback(self, assignment: Assignment) -> Json:
        return {"hints": draft_content.hints_for(draft_content.Sheet.read(assignment.content or {}).lines)}

    def typed_text(self, assignment: Assignment) -> Iterable[str]:
        given = {entry.text for entry in versions.own_entries(round_of(assignment).base_id)}
        sheet = draft_content.Sheet.read(assignment.content)
        yield from sheet.objections.values()
        for line in sheet.lines:
            if line.text.strip() and line.text not in given:
                yield f"{line.text} ({line.points:+d})" if line.points else line.text
            yield line.rationale

    def lapsed(self, assignment: Assignment) -> None:
        """A returned draft was not sent again, so the submitted one stands."""
        leases.resume(assignment.slot.subject)


class Reviewing(Drafting):
    key = "review"
    label = gettext_lazy("Review a rubric")
    shows = frozenset({Secret.RUBRIC})
    hides = frozenset({Secret.ANSWERS})


class Adjudicating(RoundWork):
    key = "adjudicate"
    label = gettext_lazy("Merge two drafts")
    role = Role.ADJUDICATOR
    precedence = 2
    shows = frozenset({Secret.RUBRIC})

    def clean(self, content: object) -> Json:
        return Merge.read(content).stored()

    def feedback(self, assignment: Assignment) -> Json:
        desk = Desk(round_of(assignment), assignment.member)
        protocol = Protocol(desk.round.protocol)
        rows = desk.laid_out(Merge.read(assignment.content or {}))
        told: dict[str, Json] = {}
        for row in rows:
            proposal = desk.proposal(row)
            asked = questions(proposal, protocol)
            outlook, sentence = explanations.forecast(proposal, protocol)
            told[row.key] = {"outlook": outlook, "sentence": sentence, "asked": list(asked), "problems": []}
        for key, problem in desk.problems(rows):
            if key:
                told[key]["problems"].append(problem)
        suggestions = [pair for pair in desk.round.suggestions if all(id in desk.criteria for id in pair)]
        return {"rows": told, "suggestions": suggestions}

    def typed_text(self, assignment: Assignment) -> Iterable[str]:
        # The drafts are not theirs to see any more, so wording that was merely copied stays out.
        round = round_of(assignment)
        given = set(round.drafts.values_list("criteria__text", flat=True))
        given |= {criterion.text for criterion in Desk(round).criteria.values()}
        for row in Merge.read(assignment.content).rows:
            yield from (text for text in (row.text, row.reason) if text.strip() not in given)

    def abandoned(self, assignment: Assignment) -> None:
        round = round_of(assignment)
        if round.adjudicator_id != assignment.member_id or round.state != Round.State.CONFIRMING:
            return
        leases.cancel(Slot.objects.filter(subject=round.id), Ending.NOT_NEEDED)
        Slot.objects.filter(id=assignment.slot_id).update(state=Slot.State.CANCELLED)
        round.adjudicator = None
        states.move(round, Round.State.ADJUDICATING)
        leases.offer([merging_slot(round, round.case)])
        VOIDED.log(None, round.id, project=round.project_id, case=round.case_id)


class Matching(Adjudicating):
    """Between two clinicians, a drafter merges the drafts, and gives their own stances while doing so."""

    key = "match"
    label = gettext_lazy("Match two drafts")
    role = Role.EXPERT
    follows = frozenset({Drafting.key, Reviewing.key})
    barred_by = frozenset()  # they were clear to draft, and have been blind ever since
    who_is_needed = gettext_lazy("one of the two drafters to match the drafts")

    def abandoned(self, assignment: Assignment) -> None:
        """Their stances stand, as their draft does: nobody else could give them."""


class ThirdReviewing(Adjudicating):
    key = "third_review"
    label = gettext_lazy("Give a third opinion")
    apart_from = frozenset({Drafting.key, Reviewing.key})
    who_is_needed = gettext_lazy("a third clinician, who is an adjudicator and wrote neither draft")


class Confirming(RoundWork, FormKind):
    key = "confirm"
    label = gettext_lazy("Confirm criteria")
    precedence = 1
    barred_by = frozenset()

    def lapsed(self, assignment: Assignment) -> None:
        outcomes.conclude_if_answered(round_of(assignment))


DRAFT, REVIEW, ADJUDICATE, CONFIRM = Drafting(), Reviewing(), Adjudicating(), Confirming()
MATCH, THIRD_REVIEW = Matching(), ThirdReviewing()
MERGING = (ADJUDICATE, MATCH, THIRD_REVIEW)  # they share one screen


def drafting_kind(round: Round) -> Drafting:
    return REVIEW if round.base_id else DRAFT


def merging_kind(round: Round) -> Adjudicating:
    if round.is_third_review:
        return THIRD_REVIEW
    return MATCH if round.is_two_person else ADJUDICATE


def merging_slot(round: Round, case: Case, state: Slot.State = Slot.State.OPEN) -> Slot:
    # Nobody takes two slots of a group, so a matcher's is outside the drafts' group.
    group = None if round.is_two_person else round.id
    # A third review has no drafts. Its slot is kept `apart_from` those of the round that it reviews.
    reviewed = round.base.own_round if round.is_third_review and round.base else None
    sight = reviewed.id if reviewed else None
    return leases.new_slot(merging_kind(round), case, round.id, group=group, state=state, sight=sight)
