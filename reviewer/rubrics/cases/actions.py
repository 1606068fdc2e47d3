"""A manager's actions on cases that are already in the project."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats.fields import Field
from benchmark.formats.records import MODEL_WRITTEN, FormatError, Json, turns
from reviewer.celery import enqueue
from reviewer.projects import families, taxonomy
from reviewer.projects.db.bulk import batches
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, Event, Member, Role, Stage
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Round
from reviewer.rubrics.rounds import lifecycle, states
from reviewer.rubrics.shared import catching_up, following
from reviewer.work.assignments import leases
from reviewer.work.kinds import for_contributors
from reviewer.work.models import Assignment, Ending, Slot

LABELLED = EventType("cases.labelled", gettext_lazy("Cases' labels changed"))
REWORDED = EventType("case.changed", gettext_lazy("Conversation changed"))
WITHDRAWN = EventType("case.withdrawn", gettext_lazy("Case withdrawn"))
REPLACED = EventType("case.replaced", gettext_lazy("Another case was made from its conversation"))
RESTORED = EventType("case.restored", gettext_lazy("Case restored"))
LINKED = EventType("case.linked", gettext_lazy("Case linked to its original"))

LABELS = ("acuity", "persona", "language", "theme", "prior_context", "priority", "due", "is_holdout")
REDRAFTABLE = (Stage.FINAL, Stage.FAILED)


def _lock(cases: Iterable[UUID], by: Member, *also: Role) -> list[Case]:
    by.project = lock_project(by.project_id)
    locked = sorted(lock_cases(cases).values(), key=lambda case: case.position)
    require(by, Role.MANAGER, *also)
    if any(case.project_id != by.project_id for case in locked):
        raise NotPermitted
    return locked


def _stop_work(case: Case, by: Member) -> None:
    lifecycle.cancel_open(case, by=by)
    leases.cancel(case.slots.filter(kind__in=for_contributors()), Ending.CASE_CHANGED, by=by)
    if case.is_unchecked:
        leases.cancel(case.slots.all(), Ending.CASE_CHANGED, by=by)


@action
def label_cases(
    *, cases: Iterable[UUID], changes: Mapping[str, Any], by: Member, add_tag: str = "", remove_tag: str = ""
) -> int:
    """Set any of `LABELS`. Work whose holder no longer qualifies is then taken back.

    A family is held out whole or not at all, since one public case would give the rest away.
    """
    by.project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    ids = sorted(set(cases))
    kin = families.with_families(by.project_id, ids) - set(ids) if "is_holdout" in changes else set()
    rows = Case.objects.select_for_update(no_key=True).order_by("id").values_list("id", "project", "tags")
    everything = (row for some in batches(sorted({*ids, *kin})) for row in rows.filter(id__in=some))
    locked = [row for row in everything if row[0] not in kin]
    if any(project != by.project_id for _id, project, _tags in locked):
        raise NotPermitted
    if unknown := set(changes) - set(LABELS):
        raise ValueError(f"These are not labels: {sorted(unknown)}")
    if remove_tag == MODEL_WRITTEN:
        raise Refused(
            _("The tag “%(tag)s” says where a case came from, so it cannot be removed.") % {"tag": remove_tag}
        )
    for kind in ("acuity", "persona", "theme"):
        if changes.get(kind) and changes[kind] not in dict(taxonomy.choices(by.project, kind)):
            raise Refused(_("The project has no label “%(key)s”.") % {"key": changes[kind]})
    retagged: dict[tuple[str, ...], list[UUID]] = {}
    for id, _project, had in locked:
        tags = tuple(tag for tag in dict.fromkeys([*had, add_tag]) if tag and tag != remove_tag)
        retagged.setdefault(tags, []).append(id)
    for tags, alike in retagged.items():
        for some in batches(alike):
            Case.objects.filter(id__in=some).update(tags=list(tags), **changes)
    for some in batches(sorted(kin)):
        Case.objects.filter(id__in=some).update(is_holdout=changes["is_holdout"])
    if locked:
        only, content = ids[0] if len(ids) == 1 else None, [ids, add_tag, remove_tag]
        LABELLED.log(by, case=only, content=content, changes=dict(changes), count=len(locked))
        if kin:
            LABELLED.log(
                by, content=sorted(kin), changes={"is_holdout": changes["is_holdout"]}, count=len(kin)
            )
        if following.has_standing(by.project_id):
            catching_up.FOLLOW.begin(by, by.project_id, among=ids)
        enqueue("reconsider", by.project_id)
    return len(locked)


@action
def change_conversation(*, case: Case, messages: Sequence[Json], by: Member) -> bool:
    """Make a new version, and draft it afresh. Returns whether anything differed."""
    (case,) = _lock([case.id], by)
    if case.kind.why_not_reworded:
        raise Refused(str(case.kind.why_not_reworded))
    try:
        messages = Field(list(messages), _("The conversation")).conversation()
    except FormatError as error:
        raise Refused(*error.problems) from None
    return reword(case, messages, by)


def reword(case: Case, messages: Sequence[Json], by: Member) -> bool:
    """Inside an action, with the case locked and the messages checked."""
    case.require_text()
    case.require_checked()
    old = case.current_version()
    if turns(old.messages) == turns(messages):
        return False
    _stop_work(case, by)
    case.version_number, case.rubric_number, case.is_provisional = case.version_number + 1, 0, False
    rows = versions.NewRows()
    # The rest of the imported row, such as a physician's ideal answer, was about the old wording.
    version = rows.add_version(case, messages, canary=old.canary)
    rows.save()
    case.save()
    REWORDED.log(by, version.id, case=case.id, content=messages, version=version.number)
    if case.stage != Stage.WITHDRAWN:
        lifecycle.begin([case], by=by)
    return True


@action
def send_to_experts(
    *,
    cases: Iterable[UUID],
    review: bool,
    by: Member,
    brief: str = "",
    flagged: lifecycle.Flagged | None = None,
) -> int:
    """Start a review of each case's rubric, or a fresh draft. Returns how many were in a state to go.

    An auditor may ask for the review of `flagged` criteria.
    """
    stages = (Stage.FINAL,) if review else REDRAFTABLE
    ready = [
        case
        for case in _lock(cases, by, *([Role.AUDITOR] if review and flagged else []))
        if case.stage in stages and not case.is_standing_set
    ]
    lifecycle.start(ready, by=by, review=review, brief=brief.strip(), flagged=flagged)
    return len(ready)


@action
def cancel_rounds(*, cases: Iterable[UUID], by: Member) -> int:
    """Return how many of the cases had a round under way. Any rubric in force stays."""
    ids = [case.id for case in _lock(cases, by)]
    rounds = [round for some in batches(ids) for round in Round.objects.filter(case__in=some, ended_at=None)]
    for round in rounds:
        lifecycle.call_off(round, by=by)
    return len(rounds)


@action
def withdraw_cases(*, cases: Iterable[UUID], reason: str, by: Member) -> int:
    """They leave future editions. Those already frozen keep them, as do their runs and audits.

    Returns how many had not been withdrawn before.
    """
    remaining = [case for case in _lock(cases, by) if case.stage != Stage.WITHDRAWN]
    if not reason.strip():
        raise Refused(_("Give a reason for withdrawing the case."))
    for case in remaining:
        _stop_work(case, by)
        case.stage, case.withdrawn_because = Stage.WITHDRAWN, reason.strip()
        case.save(update_fields=["stage", "withdrawn_because"])
        WITHDRAWN.log(by, case=case.id, content=case.withdrawn_because)
    return len(remaining)


def withdraw_case(*, case: Case, reason: str, by: Member) -> None:
    withdraw_cases(cases=[case.id], reason=reason, by=by)


def _refuse_if_replaced(case: Case) -> None:
    """Of two cases cut from one conversation, the longer shows the answer to the shorter."""
    either = Q(case=case.id) | Q(subject=case.id)
    pairs = Event.objects.filter(either, project=case.project_id, action=REPLACED.key)
    others = {id for pair in pairs.values_list("case", "subject") for id in pair if id} - {case.id}
    was_read = Exists(Assignment.objects.filter(case=OuterRef("id"), opened_at__isnull=False))
    if other := Case.objects.filter(was_read | ~Q(stage=Stage.WITHDRAWN), id__in=others).first():
        message = _(
            "The case %(id)s was made from the same conversation, and one holds the answer to the other."
            " You can restore this case only if that one is withdrawn, and nobody has opened it."
        )
        raise Refused(message % {"id": other.key})


@action
def restore_case(*, case: Case, by: Member) -> None:
    (case,) = _lock([case.id], by)
    case.require_text()
    if case.stage == Stage.WITHDRAWN:
        if case.is_unchecked and case.slots.filter(state=Slot.State.DONE).exists():
            raise Refused(_("A clinician rejected this case, so it cannot be restored."))
        _refuse_if_replaced(case)
        case.stage, case.withdrawn_because = Stage.CHECKING if case.is_unchecked else Stage.FINAL, ""
        case.save(update_fields=["stage", "withdrawn_because"])
        RESTORED.log(by, case=case.id)
        if case.is_unchecked:
            leases.reopen(case.id, case.project_id, waiting=[])
            return
        last = case.rounds.filter(case_version__number=case.version_number).order_by("number").last()
        if last and lifecycle.was_called_off(last):
            states.fall_back(last)
        elif last and last.state == Round.State.CANCELLED:
            lifecycle.resume(last, by=by)
        elif not case.rubric_number:
            lifecycle.begin([case], by=by)
        following.follow_ids(case.project_id, [case.id], by=by)


@action
def link_translation(*, case: Case, original_key: str, by: Member) -> None:
    """An empty key removes the link."""
    (case,) = _lock([case.id], by)
    original = Case.objects.filter(project=by.project, key=original_key).exclude(id=case.id).first()
    if original_key and original is None:
        raise Refused(_("There is no other case with the id %(id)s.") % {"id": original_key})
    if original != case.translated_from:
        case.translated_from = original
        case.save(update_fields=["translated_from"])
        LINKED.log(by, original.id if original else None, case=case.id)
