"""The administrator's pages that open a project's archive, and connect its people."""

from itertools import groupby
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from reviewer.portal.archive import arrivals, people
from reviewer.portal.archive.importer import import_archive
from reviewer.projects.errors import Refused
from reviewer.projects.models import Project, User
from reviewer.projects.views.site import admin_page, unmanaged_projects
from reviewer.projects.web.pages import absolute, as_id, posted, problems_shown_on


class ArchiveForm(forms.Form):
    file = forms.FileField(
        label=gettext_lazy("The archive"),
        help_text=gettext_lazy("A zip file of up to 2 GB. Use the command line for one of more than 100 MB."),
        widget=forms.FileInput({"accept": ".zip"}),
    )
    expect = forms.CharField(
        label=gettext_lazy("Its fingerprint (optional)"),
        help_text=gettext_lazy(
            "From the Export page of the site that it came from. It proves that nothing was altered."
        ),
        required=False,
        max_length=100,
    )
    slug = forms.SlugField(
        label=gettext_lazy("A new short name (optional)"),
        help_text=gettext_lazy("For the project's address, if its own is taken here."),
        required=False,
        max_length=60,
    )


@admin_page
def archives(request: HttpRequest, admin: User) -> HttpResponseBase:
    form = ArchiveForm(posted(request), request.FILES or None)
    if form.is_valid():
        with problems_shown_on(form):
            arrived = import_archive(**form.cleaned_data, by=admin)
            messages.success(request, arrived.summary)
            for notice in arrived.notices:
                messages.warning(request, notice)
            return redirect("archives")
        form.add_error(None, _("Nothing was imported."))
    waiting = list(people.waiting())
    accounts = {u.email: u for u in User.objects.filter(email__in=[m.email.strip().lower() for m in waiting])}
    projects = [
        (project, [(member, accounts.get(member.email.strip().lower())) for member in members])
        for project, members in groupby(waiting, lambda member: member.project)
    ]
    context = {
        "form": form,
        "projects": projects,
        "links": request.session.pop("archive_links", None),
        "arrivals": arrivals.for_administrator(admin),
        "unmanaged": unmanaged_projects(),
    }
    return render(request, "portal/archives.html", context)


@admin_page
@require_POST
def connect_people(request: HttpRequest, admin: User, id: UUID) -> HttpResponseBase:
    project, chosen = get_object_or_404(Project, id=id), list(map(as_id, request.POST.getlist("member")))
    try:
        done = people.connect(project=project, members=chosen, by=admin)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("archives")
    request.session["archive_links"] = [
        {"email": one.member.email, "url": absolute(request, reverse("set_password", args=[one.token]))}
        for one in done
        if one.token
    ]
    if done:
        messages.success(request, _("People connected: %(n)d.") % {"n": len(done)})
    else:
        messages.warning(request, _("Tick the people to connect."))
    return redirect("archives")
