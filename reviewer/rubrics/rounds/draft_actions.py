"""Actions on drafts."""

import secrets

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.rubrics.matching import quotes
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.rubrics.cases import versions
from reviewer.rubrics.kinds import ADJUDICATE, DRAFT, REVIEW, drafting_kind, round_of
from reviewer.rubrics.models import Draft, DraftCriterion, DraftReturn, Round
from reviewer.rubrics.rounds import draft_content, states, suggestions
from reviewer.rubrics.shared import in_rounds
from reviewer.work.assignments import leases
from reviewer.work.models import Assignment

SUBMITTED = EventType("draft.submitted", gettext_lazy("Draft submitted"))
RETURNED = EventType("draft.returned", gettext_lazy("Draft returned to its author"))


@action
def submit_draft(
    *, assignment: Assignment, content: object, by: Member, revision: int | None = None
) -> Draft:
    """`revision` is the autosave that the author checked, if they used the check page."""
    held = leases.lock(assignment, by, DRAFT, REVIEW)
    sheet = draft_content.Sheet.read(content)
    leases.require_revision(held, revision)
    if leases.is_repeat(held, sheet.stored()):
        return Draft.objects.get(assignment=held)
    leases.require_held(held)
    round = round_of(held)
    base = versions.own_entries(round.base_id)
    lines = draft_content.settled_lines(sheet, base)
    standing = in_rounds.OnTheCase(round, held.case)
    if found := standing.problems(sheet, lines, base):
        raise Refused(*numbered([line.key for line in lines], found))

    # A random seat, so that "A" says nothing about who was first.
    seat = round.seat_of(by) or secrets.choice([seat for seat, id in round.drafter_ids.items() if id is None])
    earlier = draft_content.drafts_that_count(round).filter(seat=seat).first()
    draft = Draft.objects.create(
        round=round, seat=seat, supersedes=earlier, **leases.finish(held, sheet.stored())
    )
    originals = {str(entry.criterion_id): entry.criterion for entry in base}
    criteria = DraftCriterion.objects.bulk_create(
        DraftCriterion(
            project_id=draft.project_id,
            draft=draft,
            position=position,
            text=line.text.strip(),
            points=line.points,
            axis=line.axis,
            rationale=line.rationale.strip(),
            original=originals.get(line.key),
            dropped=line.verdict == "drop",
            is_picked=line.key not in originals and standing.is_picked(line),
        )
        for position, line in enumerate(lines, 1)
    )
    written = [[c.id, c.text, c.points, c.axis, c.rationale, c.original_id, c.dropped] for c in criteria]
    objections = standing.record(sheet, draft)
    SUBMITTED.log(by, draft.id, case=round.case_id, content=[*written, *objections], round=round.id)

    setattr(round, f"drafter_{seat.lower()}", by)
    round.save()
    if earlier:
        leases.resume(round.id)
    elif all(round.drafter_ids.values()):
        states.move(round, Round.State.ADJUDICATING)
        leases.open_waiting(round.id, round.project_id)
    if all(round.drafter_ids.values()):
        suggestions.schedule(round)
    return draft


def numbered(keys: list[str], problems: list[tuple[str, str]]) -> list[str]:
    return [
        _("Criterion %(number)d: %(problem)s") % {"number": keys.index(key) + 1, "problem": problem}
        if key
        else problem
        for key, problem in problems
    ]


@action
def return_draft(
    *, assignment: Assignment, seat: str, reason: DraftReturn.Reason, note: str, by: Member
) -> None:
    """Ask a drafter to do their draft again. The adjudication waits until they have, or until time is up.

    Only an adjudicator can. A matcher would be steering the one other draft that counts beside their own.
    """
    held = leases.lock(assignment, by, ADJUDICATE)
    leases.require_held(held)
    round = round_of(held)
    draft = (
        draft_content.drafts_that_count(round)
        .select_related("author", "assignment")
        .filter(seat=seat)
        .first()
    )
    if draft is None:
        raise NotPermitted
    if not draft.author.has(Role.EXPERT):
        raise Refused(
            _("That draft's author has left, so it cannot be returned. Oppose what you cannot accept.")
        )
    texts = DraftCriterion.objects.filter(draft__round=round).values_list("text", "rationale")
    known = [text for pair in texts.filter(draft__seat=seat) for text in pair]
    known += [message["content"] for message in round.case_version.messages]
    if quotes(note, [text for pair in texts.exclude(draft__seat=seat) for text in pair], known=known):
        raise Refused(
            _("Your note repeats words from the other draft, which its reader must not see. Reword it.")
        )

    returned = DraftReturn.objects.create(
        project_id=draft.project_id, draft=draft, by=by, reason=DraftReturn.Reason(reason), note=note.strip()
    )
    RETURNED.log(
        by, returned.id, case=round.case_id, content=[returned.reason, returned.note], round=round.id
    )
    leases.suspend(held)
    days = by.project.confirmation_days
    leases.request(
        drafting_kind(round),
        held.case,
        round.id,
        of=draft.author,
        days=days,
        content=draft.assignment.content,
    )
