from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from reviewer.portal.dashboard.event_log import visible_events
from reviewer.projects.events import LABELS, first_broken_event
from reviewer.projects.models import Case, ChainHead, Member
from reviewer.projects.permissions import READERS, name_for
from reviewer.projects.web.pages import go, member_page, page_of


@member_page(*READERS)
def events(request: HttpRequest, member: Member) -> HttpResponseBase:
    if request.method == "POST":
        if broken := first_broken_event(member.project_id):
            messages.error(
                request,
                _(
                    "The log is not intact: record %(n)d was altered or removed. Tell the site's"
                    " administrator."
                )
                % {"n": broken},
            )
        else:
            messages.success(
                request,
                _(
                    "The log is intact: every record matches its own hash, and follows from the one"
                    " before it."
                ),
            )
        return go(member, "events")
    page = page_of(request, visible_events(member, routine="all" in request.GET), 100)
    names = {
        m.id: name_for(member, m)
        for m in Member.objects.filter(project=member.project).select_related("user")
    }
    keys = dict(
        Case.objects.filter(id__in=[event.case for event in page if event.case]).values_list("id", "key")
    )
    rows = [
        {
            "event": event,
            "label": LABELS.get(event.action, event.action),
            "actor": names.get(event.actor, _("Site administrator")) if event.actor else _("Automatic"),
            "case": keys.get(event.case) if event.case else None,
        }
        for event in page
    ]
    return render(
        request,
        "portal/events.html",
        {"page": page, "rows": rows, "head": ChainHead.objects.get(id=member.project_id)},
    )
