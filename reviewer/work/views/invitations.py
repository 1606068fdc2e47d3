"""The manager's pages that make invitations."""

import smtplib
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.mail import send_mass_mail
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from reviewer.projects import members
from reviewer.projects.forms import InvitationForm
from reviewer.projects.models import Member, Role
from reviewer.projects.web.pages import absolute, go, member_page, posted, problems_shown_on


def hand_over(request: HttpRequest, member: Member, invited: list[tuple[Member, str]]) -> HttpResponseBase:
    """Only hashes are stored, so the links are shown once, on the next page, whether or not they are
    e-mailed."""
    links = [
        {"email": person.email, "url": absolute(request, reverse("invitation", args=[token]))}
        for person, token in invited
    ]
    request.session[f"invitations:{member.project_id}"] = links
    if settings.SENDS_EMAIL and links:
        facts = {"name": member.name, "project": " ".join(member.project.name.split())}
        subject = _("An invitation to %(project)s") % facts
        text = (
            _(
                "%(name)s invites you to %(project)s on Consilium. That is a website where clinicians"
                " help to test whether a health chatbot answers safely and well. Open this link to join."
                " It works once, and lasts 14 days:"
            )
            % facts
        )
        try:
            send_mass_mail((subject, f"{text}\n\n{link['url']}\n", None, [link["email"]]) for link in links)
            messages.success(request, _("The invitations have been e-mailed too."))
        except (OSError, smtplib.SMTPException):
            messages.warning(
                request, _("The mail server did not take every invitation. Send the links yourself.")
            )
    return go(member, "people")


@member_page(Role.MANAGER)
def invite(request: HttpRequest, member: Member) -> HttpResponseBase:
    # In a team of three, a case can be finished only if the one who did not draft it may adjudicate.
    is_small = members.people(member.project).count() <= 3
    roles = [Role.EXPERT, Role.ADJUDICATOR] if is_small else [Role.EXPERT]
    form = InvitationForm(
        posted(request), project=member.project, initial={"roles": roles, "languages": ["en"]}
    )
    if form.is_valid():
        with problems_shown_on(form):
            data = form.cleaned_data
            return hand_over(
                request,
                member,
                [members.invite(email=data["email"], roles=data["roles"], profile=data, by=member)],
            )
    pending = (
        members.pending(member.project, form.cleaned_data["email"])
        if form.is_bound and "email" in form.cleaned_data
        else None
    )
    return render(request, "work/person.html", {"form": form, "pending": pending})


@member_page(Role.MANAGER)
@require_POST
def invite_again(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    them = get_object_or_404(Member, project=member.project, is_operator=False, id=id)
    return hand_over(request, member, [(them, members.invite_again(member=them, by=member))])
