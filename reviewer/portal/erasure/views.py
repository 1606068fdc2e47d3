"""Each erasure has a page that says what will go, and asks for a name to be typed."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.notices import some_of
from reviewer.portal.erasure import actions, retention, uploads
from reviewer.projects import families
from reviewer.projects.models import Member, Role, User
from reviewer.projects.views.site import admin_page
from reviewer.projects.web.pages import go, member_page, posted, problems_shown_on, url
from reviewer.rubrics.access import the_case


class NameForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))

    def __init__(self, data: Any, *, expected: str) -> None:
        super().__init__(data)
        self.expected = expected
        self.fields["name"].label = _("To confirm, type “%(name)s”") % {"name": expected}

    def clean_name(self) -> str:
        if self.cleaned_data["name"] != self.expected:
            raise forms.ValidationError(_("What you typed does not match. Nothing was erased."))
        return self.expected


class RetentionForm(forms.Form):
    days = forms.IntegerField(
        label=gettext_lazy("Days to keep a run's answers"),
        help_text=gettext_lazy("Leave empty to keep them."),
        min_value=1,
        max_value=30_000,
        required=False,
    )
    now = forms.BooleanField(label=gettext_lazy("Erase those that are already older"), required=False)


def _confirm(
    request: HttpRequest,
    *,
    title: str,
    about: str,
    name: str,
    erase: Callable[[], None],
    then: str,
    warning: str = "",
) -> HttpResponseBase:
    form = NameForm(posted(request), expected=name)
    if form.is_valid():
        with problems_shown_on(form):
            erase()
            messages.success(request, _("Erased. Earlier backups, exports and archives still hold it."))
            return redirect(then)
    return render(
        request, "portal/erase.html", {"form": form, "title": title, "about": about, "warning": warning}
    )


@member_page(Role.MANAGER)
def erase_case(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    case = the_case(member, id)
    case.require_text()
    about = _(
        "The case is withdrawn. Its conversation, criteria and answers are erased, with all that anyone"
        " wrote about them. Its id, labels, points, verdicts and grades stay, so no figure changes."
    )
    if others := families.family_of(case.id).filter(erased_at=None).exclude(id=case.id).order_by("position"):
        more = _("These cases of its family have nearly the same text, and are not erased with it: %(ids)s.")
        about += " " + more % {"ids": some_of(other.key for other in others)}
    senders = uploads.senders(member.project)
    warning = _(
        "Files that are waiting to be loaded may hold this case, so they are discarded too, and their senders"
        " are told: %(senders)s. To keep them, have them loaded first."
    )
    return _confirm(
        request,
        title=_("Erase this case's text"),
        warning=warning % {"senders": senders} if senders else "",
        about=about,
        name=case.key,
        erase=lambda: actions.erase_case(case=case, by=member),
        then=url(member, "case", case.id),
    )


@member_page(Role.MANAGER)
def erase_member(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    them = get_object_or_404(Member, project=member.project, is_operator=False, id=id)
    them.require_identity()
    about = _(
        "Their name, address, licence, limits and unsubmitted text are erased, and so is their account if"
        " it served only this project. What they submitted stays, under their pseudonym."
    )
    return _confirm(
        request,
        title=_("Erase the identity of %(name)s") % {"name": them.name},
        about=about,
        name=them.pseudonym,
        erase=lambda: actions.erase_member(member=them, by=member),
        then=url(member, "people"),
    )


@member_page(Role.MANAGER)
def erase_project(request: HttpRequest, member: Member) -> HttpResponseBase:
    return _confirm(
        request,
        title=_("Erase the whole project"),
        about=_(
            "Every case, rubric, run, grade and log record is erased, for everyone. People keep their"
            " accounts."
        ),
        name=member.project.slug,
        erase=lambda: actions.erase_project(slug=member.project.slug, by=member),
        then=reverse("projects"),
    )


@admin_page
def erase_account(request: HttpRequest, admin: User, id: UUID) -> HttpResponseBase:
    user = get_object_or_404(User, id=id)
    return _confirm(
        request,
        title=_("Erase the account of %(name)s") % {"name": user.name},
        about=_("They leave every project. What they submitted stays, under their pseudonyms."),
        name=user.email,
        erase=lambda: actions.erase_account(user=user, by=admin),
        then=reverse("site"),
    )


@member_page(Role.MANAGER)
def keeping(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = RetentionForm(posted(request), initial={"days": member.project.retention_days})
    if form.is_valid():
        days = form.cleaned_data["days"]
        if days and not form.cleaned_data["now"] and (count := retention.due(member.project, days).count()):
            form.add_error(
                "now", _("Runs that this would erase at once: %(n)d. Tick to go on.") % {"n": count}
            )
        else:
            retention.set_retention(days=days, by=member)
            messages.success(request, _("Settings saved."))
            return go(member, "keeping")
    return render(request, "portal/keeping.html", {"form": form})
