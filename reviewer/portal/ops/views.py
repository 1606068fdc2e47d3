"""The operator's page."""

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.portal.models import Process
from reviewer.portal.ops import presence, status
from reviewer.projects.models import User
from reviewer.projects.views.site import admin_page
from reviewer.projects.web.pages import as_id, page_of
from reviewer.work import jobs
from reviewer.work.models import Job

_KINDS = {
    "digest": gettext_lazy("Daily e-mail"),
    "lane": gettext_lazy("Model calls"),
    "suggest": gettext_lazy("Suggested matches"),
    "upload": gettext_lazy("Loading a file"),
}


@admin_page
def operations(request: HttpRequest, admin: User) -> HttpResponseBase:
    if request.method == "POST":
        job = request.POST.get("job")
        if count := status.retry(job=None if job == "all" else as_id(job), by=admin):
            messages.success(request, _("Jobs sent to be tried again: %(count)d.") % {"count": count})
        else:
            messages.info(request, _("There was nothing to try again."))
        return redirect("operations")
    in_broker = status.messages()
    failing = Job.objects.exclude(error="").exclude(state=Job.State.DONE)
    page = page_of(request, failing.select_related("project").order_by("-state", "due_at", "id"))
    context = {
        "troubles": status.troubles(broker_answers=in_broker is not None).values(),
        "queues": status.queues(in_broker),
        "has_redis": in_broker != {},
        "processes": Process.objects.order_by("-role", "host", "started_at"),
        "silent_before": timezone.now() - presence.SILENCE,
        "swept_at": presence.last_sweep(),
        "page": page,
        "failures": [(job, _KINDS.get(job.kind, job.kind)) for job in page],
        "most_attempts": jobs.MAX_ATTEMPTS,
        **failing.aggregate(given_up=Count("id", filter=Q(state=Job.State.FAILED))),
    }
    return render(request, "portal/operations.html", context)
