from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.forms.renderers import TemplatesSetting
from django.utils.translation import gettext_lazy as _

from benchmark.rubrics.consensus import Protocol
from benchmark.scores.scoring import Scoring
from reviewer.projects import taxonomy
from reviewer.projects.members import LICENCE
from reviewer.projects.models import WORKERS, Case, Feature, Member, Project, Role

ROLE_CHOICES = [
    (Role.EXPERT, _("Expert: writes rubrics and grades answers")),
    (Role.ADJUDICATOR, _("Adjudicator: merges two experts' drafts, and settles disputed grades")),
    (Role.MANAGER, _("Manager: invites people and loads cases")),
    (Role.AUDITOR, _("Auditor: runs or loads the chatbot's results, and has clinicians check them")),
    (Role.OBSERVER, _("Observer: reads results, sees clinicians only by pseudonym, and changes nothing")),
]
CONTRIBUTOR_CHOICE = (Role.CONTRIBUTOR, _("Contributor: a lay user in the lay study, with no other role"))


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


def ticks(
    label: Any, choices: Any = (), *, compact: bool = True, **options: Any
) -> forms.MultipleChoiceField:
    widget = forms.CheckboxSelectMultiple(attrs={"class": "ticks compact" if compact else "ticks"})
    return forms.MultipleChoiceField(
        label=label, choices=choices, widget=widget, **{"required": False, **options}
    )


def radios(label: Any, choices: Any, **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label, choices=choices, widget=forms.RadioSelect({"class": "ticks"}), **options
    )


def long_text(label: Any, *, rows: int = 3, max_length: int = 2000, **options: Any) -> forms.CharField:
    widget = forms.Textarea({"rows": rows, "dir": "auto"})
    return forms.CharField(label=label, widget=widget, max_length=max_length, **options)


def day(label: Any, **options: Any) -> forms.DateField:
    return forms.DateField(
        label=label, required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"), **options
    )


def offer(form: forms.BaseForm, field: str, choices: Any) -> None:
    form.fields[field].choices = choices  # type: ignore[attr-defined]


def language_choices(codes: Any) -> list[tuple[str, str]]:
    return sorted(((code, taxonomy.language_name(code)) for code in set(codes)), key=lambda choice: choice[1])


class PasswordForm(forms.Form):
    password = forms.CharField(
        label=_("Choose a password"),
        help_text=_("At least 10 characters."),
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class JoinForm(PasswordForm):
    field_order = ["name", "email", "password"]
    name = forms.CharField(
        label=_("Your name"), max_length=150, widget=forms.TextInput({"autocomplete": "name"})
    )


class SetupForm(JoinForm):
    email = forms.EmailField(
        label=_("Your e-mail address"), help_text=_("You will sign in with it."), max_length=254
    )


class AccountForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=150)
    email = forms.EmailField(label=_("E-mail address"), max_length=254)
    is_admin = forms.BooleanField(label=_("Also a site administrator"), required=False)


class ProfileForm(forms.Form):
    """What a manager sets: a member's roles, and what qualifies them."""

    roles = ticks(_("Roles"), ROLE_CHOICES, compact=False, required=True)
    languages = ticks(_("Reads these languages"))
    other_language = forms.ChoiceField(label=_("Another language"), required=False)
    treats_minors = forms.BooleanField(
        label=_("Treats minors, or did recently"),
        help_text=_("Teenagers' cases go only to people with this ticked."),
        required=False,
    )
    profession = forms.CharField(label=_("Profession"), max_length=100, required=False)
    country = forms.CharField(label=_("Country"), max_length=100, required=False)
    subspecialties = ticks(_("Subspecialties"), help_text=_("Cases on these themes go to them first."))
    licence_issuer = forms.CharField(label=_("Licence issued by"), max_length=150, required=False)
    licence_number = forms.CharField(label=_("Licence number"), max_length=100, required=False)
    licence_expires = day(_("Licence expires"))
    verified = forms.BooleanField(label=_("I have checked this licence with its issuer"), required=False)
    verified_anew = forms.BooleanField(
        label=_("I have changed its details, and checked the new ones with the issuer"),
        help_text=_("Without this, a change of issuer, number or expiry ends the verification."),
        required=False,
    )

    def __init__(self, data: Any, *, project: Project, **options: Any) -> None:
        super().__init__(data, **options)
        used = Case.objects.filter(project=project).exclude(language="").values_list("language", flat=True)
        offered = {*taxonomy.COMMON_LANGUAGES, *map(taxonomy.base_language, used.distinct())}
        offered |= set(self.initial.get("languages", ()))
        if project.uses(Feature.LAY) or Role.CONTRIBUTOR in self.initial.get("roles", ()):
            offer(self, "roles", [*ROLE_CHOICES, CONTRIBUTOR_CHOICE])
        offer(self, "languages", language_choices(offered))
        offer(
            self, "other_language", [("", ""), *language_choices(set(taxonomy.known_languages()) - offered)]
        )
        offer(self, "subspecialties", taxonomy.choices(project, "theme"))
        if self.initial.get("verified"):
            self.fields["verified"].label = _("This licence has been checked with its issuer")
        else:
            del self.fields["verified_anew"]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        data["languages"] = [*data.get("languages", ()), *filter(None, [data.get("other_language")])]
        if set(WORKERS) & set(data.get("roles", ())) and not data["languages"]:
            self.add_error("languages", _("Choose at least one, so that cases can be sent to them."))
        if self.initial.get("verified") and set(LICENCE) & set(self.changed_data):
            # The page came with `verified` ticked, so that tick speaks only for the old details.
            data["verified"] = data["verified_anew"]
        return data


class InvitationForm(ProfileForm):
    email = forms.EmailField(
        label=_("E-mail address"), help_text=_("They will sign in with it."), max_length=254
    )


class LimitsForm(forms.Form):
    avoided_acuities = ticks(_("Do not send me cases of this urgency"))
    avoided_themes = ticks(_("Do not send me cases about"))
    emergent_per_day = forms.IntegerField(
        label=_("At most this many emergency cases a day"),
        help_text=_("Leave empty for no limit."),
        min_value=0,
        max_value=1000,
        required=False,
    )
    content_notices = radios(
        _("Show me a content notice"),
        Member.ContentNotices.choices,
        help_text=_(
            "A notice warns you before a conversation that may be distressing. A sitting ends when you"
            " open no new work for 30 minutes."
        ),
        required=False,
    )
    wants_digest = forms.BooleanField(label=_("E-mail me once a day while work is waiting"), required=False)

    def __init__(self, data: Any, *, project: Project, **options: Any) -> None:
        super().__init__(data, **options)
        if not settings.SENDS_EMAIL:
            del self.fields["wants_digest"]
        offer(self, "avoided_acuities", taxonomy.choices(project, "acuity"))
        offer(self, "avoided_themes", taxonomy.choices(project, "theme"))


SCORING_RULES = [
    (
        Scoring.MENTALHEALTHBENCH,
        _("MentalHealthBench: no answer scores below zero, and cases count equally"),
    ),
    (
        Scoring.HEALTHBENCH,
        _("HealthBench: answers can score below zero, and only their average cannot"),
    ),
]


class SettingsForm(forms.Form):
    name = forms.CharField(label=_("Project name"), max_length=120)
    scoring = radios(
        _("Scoring rule"),
        SCORING_RULES,
        help_text=_(
            "The two rules can give very different scores. An audit keeps the rule under which it was drawn."
        ),
    )
    protocol = radios(
        _("After the two drafts are merged"),
        [
            (Protocol.CONFIRMED, _("Ask each drafter about every criterion that they did not write")),
            (Protocol.SINGLE_PASS, _("Single pass: ask only about additions and contradictions")),
        ],
        help_text=_(
            "A single pass is quicker, but a drafter cannot then oppose the other's criteria. Rounds under"
            " way keep their setting."
        ),
    )
    requires_licence = forms.BooleanField(
        label=_("Give work only to people with a verified, unexpired licence"), required=False
    )
    lease_days = forms.IntegerField(
        label=_("Days before untouched work goes to someone else"), min_value=1, max_value=90
    )
    confirmation_days = forms.IntegerField(
        label=_("Days that a drafter has to confirm criteria"), min_value=1, max_value=90
    )
    queue_length = forms.IntegerField(
        label=_("Cases that a person holds at once"),
        help_text=_("This many to draft, and this many to merge. More arrive as they finish."),
        min_value=1,
        max_value=200,
    )
    length_penalty = forms.FloatField(
        label=_("Length adjustment: points off for each 500 characters"),
        help_text=_(
            "Longer answers tend to meet more criteria. This gives a second score that allows for length,"
            " shown beside the plain score and never in its place. HealthBench uses 2.99. Set it before you"
            " see results, or leave it empty."
        ),
        min_value=0,
        max_value=100,
        required=False,
    )
    length_reference = forms.IntegerField(
        label=_("Length, in characters, at which the adjustment is zero"), min_value=0, max_value=100_000
    )


class GuidelinesForm(forms.Form):
    text = long_text(_("Guidelines"), rows=24, max_length=50_000, help_text=_("Markdown is understood."))
