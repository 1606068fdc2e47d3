"""Who did what, and for how long. Neither tells more than the log's own page does."""

from collections.abc import Iterator, Sequence
from uuid import UUID

from django.db.models import F, OuterRef, QuerySet, Subquery
from django.utils.translation import gettext as _

from reviewer.portal.dashboard.event_log import visible_events
from reviewer.portal.exports.plans import TablePlan, Wanted, in_batches, people, without_private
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
    return TablePlan(_spent(ids), names=people(wanted, by), notices=notices)


def _spent(ids: Sequence[UUID]) -> Iterator[Assignment]:
    work = Assignment.objects.annotate(case_key=F("case__key")).defer("content").order_by("ended_at", "id")
    return (one for some in in_batches(ids) for one in work.filter(id__in=some))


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
    listed = listed.annotate(case_key=Subquery(cases.filter(id=OuterRef("case")).values("key")))
    return TablePlan(_events(listed), names=people(wanted, by), notices=notices)


def _events(listed: QuerySet[Event]) -> Iterator[Event]:
    """A page at a time, so that no cursor stays open while a slow reader downloads."""
    after = 0
    while some := list(listed.filter(number__gt=after).order_by("number")[:1000]):
        after = some[-1].number
        yield from some
