"""A manager's changes to the library.

A standing criterion that is written or changed on screen is only proposed. It comes into force once a round
has agreed it (`sets`), or once the manager chooses to use it without agreement.
"""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats.records import SharedRecord
from benchmark.rubrics import scopes
from benchmark.rubrics.sharing import wording_key
from reviewer.projects.errors import NotPermitted, Refused, refuse_if_any
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, Member, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.rubrics.models import Round, RubricEntry, SharedCriterion, StandingRule
from reviewer.rubrics.shared.catching_up import ADOPT, FOLLOW, STAND_ALONE, Remade
from reviewer.rubrics.shared.library import Library
from reviewer.work.models import Job

SAVED = EventType("shared.saved", gettext_lazy("Shared criterion written or changed"))
RETIRED = EventType("shared.retired", gettext_lazy("Shared criterion retired or brought back"))
ENACTED = EventType("standing.enacted", gettext_lazy("Standing criteria put in force without agreement"))
DISCARDED = EventType("standing.discarded", gettext_lazy("Proposed standing criterion discarded"))
ALONE = EventType("standing.alone", gettext_lazy("Use of standing criteria alone changed"))
MAX_STANDING = 100
ENACTING = "standing"  # the kind of job that puts what a round agreed in force


def begin(by: Member) -> Library:
    by.project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    return Library(by.project_id)


def with_experts(project: UUID) -> set[UUID]:
    """The shared criteria that a round is deciding, or has decided and that are about to come into force."""
    pending = Job.objects.filter(project=project, kind=ENACTING, state=Job.State.DUE)
    unfinished = Round.objects.filter(Q(ended_at=None) | Q(id__in=pending.values("subject")))
    is_open = Exists(unfinished.filter(base=OuterRef("rubric")))
    entries = RubricEntry.objects.filter(
        is_open, rubric__case__project=project, rubric__case__is_standing_set=True
    )
    return set(entries.values_list("standing__shared", flat=True))


def waiting(project: UUID) -> list[SharedCriterion]:
    """Those with a proposal that is not with the experts."""
    proposed = SharedCriterion.objects.filter(project=project, proposed__isnull=False)
    busy = with_experts(project) if proposed else set()
    return [shared for shared in proposed if shared.id not in busy]


def _to_change(library: Library, shared: SharedCriterion) -> SharedCriterion:
    current = next((found for found in library.criteria if found.id == shared.id), None)
    if current is None:
        raise NotPermitted
    if current.id in with_experts(current.project_id):
        raise Refused(_("The experts are deciding on this criterion. Wait for them, or cancel their round."))
    return current


def unsaved_shared(project: UUID, record: SharedRecord, origin: str, position: int) -> SharedCriterion:
    terms = {"text": record.text, "points": record.points, "axis": record.axis}
    return SharedCriterion(project_id=project, origin=origin, position=position, **terms)


def last_position(project: UUID) -> int:
    return SharedCriterion.objects.filter(project=project).count()


def new_shared(
    project: UUID, record: SharedRecord, origin: str, source: Case | None = None
) -> SharedCriterion:
    shared = unsaved_shared(project, record, origin, last_position(project) + 1)
    shared.source = source
    shared.save(force_insert=True)
    return shared


def record_of(rule: StandingRule) -> SharedRecord:
    return SharedRecord(rule.text, rule.points, rule.axis, rule.applies_to, rule.is_never_event)


def unsaved_rule(shared: SharedCriterion, record: SharedRecord, round: Round | None = None) -> StandingRule:
    return StandingRule(
        project_id=shared.project_id,
        shared=shared,
        text=record.text,
        points=record.points,
        axis=record.axis,
        applies_to=record.applies_to,
        is_never_event=record.is_never_event,
        round=round,
    )


def new_rule(shared: SharedCriterion, record: SharedRecord, round: Round | None = None) -> StandingRule:
    rule = unsaved_rule(shared, record, round)
    rule.save(force_insert=True)
    return rule


def take_terms(shared: SharedCriterion, terms: SharedRecord | StandingRule) -> None:
    """Its old wording stays one of its own, so that reports on older editions still follow it."""
    if terms.text != shared.text:
        others = {wording_key(text): text for text in shared.wordings}
        others.pop(wording_key(terms.text), None)
        shared.text, shared.other_wordings = terms.text, list(others.values())
        shared.reworded_at = timezone.now()
    shared.points, shared.axis = terms.points, terms.axis


def is_reversed(shared: SharedCriterion, terms: SharedRecord) -> bool:
    """Cases take a new wording and keep their own points, so these terms would turn them upside down."""
    return wording_key(terms.text) != wording_key(shared.text) and (terms.points < 0) != (shared.points < 0)


def put_in_force(shared: SharedCriterion, rule: StandingRule) -> None:
    take_terms(shared, rule)
    shared.standing = rule
    shared.save()


def holder_of(library: Library, text: str) -> SharedCriterion | None:
    """The criterion that has this wording, or is proposed to."""
    proposing = (
        s for s in library.criteria if s.proposed and wording_key(s.proposed.text) == wording_key(text)
    )
    return library.find(text) or next(proposing, None)


def why_no_room(library: Library) -> list[str]:
    standing = sum(bool(shared.standing or shared.proposed) for shared in library.criteria)
    message = _("A project can have at most %(n)d standing criteria.")
    return [message % {"n": MAX_STANDING}] if standing > MAX_STANDING else []


def _checked(record: SharedRecord) -> SharedRecord:
    if not wording_key(record.text):
        raise Refused(_("Write the criterion."))
    if not 1 <= abs(record.points) <= 10:
        raise Refused(_("Choose an importance from 1 to 10."))
    if record.applies_to is None and record.is_never_event:
        raise Refused(_("Only a standing criterion can be a never-event. Say which cases it applies to."))
    scope = None if record.applies_to is None else scopes.in_order(record.applies_to)
    return SharedRecord(record.text.strip(), record.points, record.axis, scope, record.is_never_event)


@dataclass(frozen=True)
class Saved:
    shared: SharedCriterion
    remade: Remade


@action
def save_criterion(
    *, record: SharedRecord, by: Member, shared: SharedCriterion | None = None, source: Case | None = None
) -> Saved:
    """Add one, or change `shared`. `source` is the case from whose rubric it is promoted."""
    library, record = begin(by), _checked(record)
    shared = shared and _to_change(library, shared)
    if source and source.project_id != by.project_id:
        raise NotPermitted
    if (holder := holder_of(library, record.text)) and holder != shared:
        raise Refused(_("There is already a shared criterion with this wording. Change that one instead."))
    if shared and is_reversed(shared, record):
        raise Refused(
            _(
                "You cannot change both the wording and whether an answer should do it: that is another"
                " criterion. Retire this one, and write a new one."
            )
        )
    if shared is None:
        origin = SharedCriterion.Origin.PROMOTED if source else SharedCriterion.Origin.WRITTEN
        shared = new_shared(by.project_id, record, origin, source)
    before = (shared.text, shared.standing)
    if record.applies_to is None:
        take_terms(shared, record)
        shared.standing = shared.proposed = None
    elif shared.standing and record == record_of(shared.standing):
        shared.proposed = None
    elif not (shared.proposed and record == record_of(shared.proposed)):
        shared.proposed = new_rule(shared, record)
    shared.retired_at = None
    shared.save()
    refuse_if_any(why_no_room(Library(by.project_id)))
    SAVED.log(by, shared.id, content=vars(record))
    is_felt = before != (shared.text, shared.standing)
    return Saved(shared, FOLLOW.begin(by, by.project_id) if is_felt else Remade())


@action
def retire_criterion(*, shared: SharedCriterion, by: Member, retired: bool = True) -> Remade:
    """It stops standing, and is offered to nobody. A case that picked it keeps it."""
    shared = _to_change(begin(by), shared)
    if retired == bool(shared.retired_at):
        return Remade()
    stood = shared.standing is not None
    shared.retired_at, shared.standing, shared.proposed = timezone.now() if retired else None, None, None
    shared.save()
    RETIRED.log(by, shared.id, retired=retired)
    return FOLLOW.begin(by, by.project_id) if stood else Remade()


@action
def discard_proposal(*, shared: SharedCriterion, by: Member) -> None:
    shared = _to_change(begin(by), shared)
    if shared.proposed:
        DISCARDED.log(by, shared.proposed.id)
        shared.proposed = None
        shared.save()


@action
def use_without_agreement(*, by: Member) -> Remade:
    """Put the waiting proposals in force, claiming no consensus."""
    begin(by)
    rules = {shared: shared.proposed for shared in waiting(by.project_id) if shared.proposed}
    if not rules:
        raise Refused(_("No proposed standing criterion is waiting to be used."))
    for shared, rule in rules.items():
        shared.proposed = None
        put_in_force(shared, rule)
    ENACTED.log(by, rules=[rule.id for rule in rules.values()])
    return FOLLOW.begin(by, by.project_id)


@action
def use_standing_alone(*, is_on: bool, by: Member) -> Remade:
    """Say whether new cases take the standing criteria as their rubric, with no round.

    Switching it on also calls off the rounds that nobody has submitted to, where a standing or a proposed
    reward reaches the case.
    """
    begin(by)
    if by.project.standing_alone != is_on:
        by.project.standing_alone = is_on
        by.project.save(update_fields=["standing_alone"])
        ALONE.log(by, on=is_on)
    return STAND_ALONE.begin(by, by.project_id) if is_on else Remade()


@action
def extend_to_imported(*, by: Member) -> Remade:
    """Give imported rubrics the standing criteria that reach them, from now on."""
    begin(by)
    return ADOPT.begin(by, by.project_id)
