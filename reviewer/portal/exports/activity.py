"""Who did what, and for how long. Neither tells more than the log's own page does."""

from collections.abc import Iterator, Mapping, Sequence
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from reviewer.portal.dashboard.event_log import visible_events
from reviewer.portal.exports.plans import Row, TablePlan, Wanted, in_batches, people, without_private
from reviewer.projects.events import LABELS
from reviewer.projects.models import Case, ChainHead, Event, Member
from reviewer.rubrics.models import Round
from reviewer.work.models import Assignment


def time(wanted: Wanted, by: Member) -> TablePlan:
    """Work that was opened and is over. Why any of it ended unsubmitted is its holder's own business."""
    done = Assignment.objects.filter(project=by.project_id, opened_at__isnull=False, ended_at__isnull=False)
    done, notices = without_private(done.exclude(state=Assignment.State.HELD), wanted, by)
    if not by.is_manager:
        done = done.exclude(
            case__in=Round.objects.filter(project=by.project_id, ended_at=None).values("case")
        )
        notices.append(_("Work on rubrics that are still being made is shown only to managers."))
    ids = list(done.order_by("ended_at", "id").values_list("id", flat=True))
    return TablePlan(_spent(ids, people(wanted, by)), notices=notices)


def _spent(ids: Sequence[UUID], names: Mapping[UUID, str]) -> Iterator[Row]:
    for some in in_batches(ids):
        rows = Assignment.objects.filter(id__in=some).order_by("ended_at", "id")
        for member, kind, key, state, assigned, opened, ended, active in rows.values_list(
            "member", "kind", "case__key", "state", "assigned_at", "opened_at", "ended_at", "active_seconds"
        ):
            yield {
                "person": names[member],
                "work": kind,
                "case_id": key,
                "outcome": "submitted" if state == Assignment.State.SUBMITTED else "not_submitted",
                "assigned_at": assigned,
                "opened_at": opened,
                "ended_at": ended,
                "elapsed_seconds": round((ended - opened).total_seconds()) if ended and opened else None,
                "active_seconds": active or None,
            }


def events(wanted: Wanted, by: Member) -> TablePlan:
    """Without subjects and details, which name people and cases that the event itself does not."""
    last = ChainHead.objects.get(id=by.project_id).number
    listed = visible_events(by).filter(number__lte=last)
    cases = Case.objects.filter(project=by.project_id)
    if not wanted.holdouts:
        listed = listed.exclude(case__in=cases.filter(is_holdout=True).values("id"))
    notices = []
    if missing := last - listed.count():
        notices.append(
            _("Events on holdouts or unfinished work, which are left out: %(n)d.") % {"n": missing}
        )
    keys: dict[UUID | None, str] = dict(cases.values_list("id", "key"))
    return TablePlan(_events(listed, people(wanted, by), keys), notices=notices)


def _events(
    listed: QuerySet[Event], names: Mapping[UUID, str], keys: Mapping[UUID | None, str]
) -> Iterator[Row]:
    """A page at a time, so that no cursor stays open while a slow reader downloads."""
    after = 0
    while some := list(listed.filter(number__gt=after).order_by("number")[:1000]):
        after = some[-1].number
        for event in some:
            yield {
                "number": event.number,
                "at": event.at,
                "action": event.action,
                "description": LABELS.get(event.action, ""),
                "actor": names.get(event.actor, _("Site administrator")) if event.actor else _("Automatic"),
                "case_id": keys.get(event.case),
                "previous": event.previous,
                "hash": event.hash,
            }
