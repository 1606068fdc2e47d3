"""The forms in which a site administrator sets an endpoint."""

import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from benchmark.providers import PROVIDERS
from benchmark.providers.chatbot.definition import LONGEST_FILE
from reviewer.runs import definitions
from reviewer.runs.models import MAX_NAME


class LimitsForm(forms.Form):
    """What every endpoint has."""

    name = forms.SlugField(
        label=_("Name"),
        max_length=MAX_NAME,
        help_text=_("Auditors choose it by this, and commands take NAME/MODEL."),
    )
    concurrency = forms.IntegerField(
        label=_("Calls at once, across all workers"),
        min_value=1,
        max_value=definitions.MAX_CONCURRENCY,
        initial=8,
    )
    per_minute = forms.IntegerField(
        label=_("Calls a minute"),
        min_value=1,
        max_value=10**6,
        required=False,
        help_text=_("Leave empty for no limit."),
    )

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name in PROVIDERS:
            raise forms.ValidationError(
                _("Commands use that name for the API itself. Add a word, as in openai-team.")
            )
        return name


class EndpointForm(LimitsForm):
    field_order = ["name", "provider", "base_url", "key", "key_variable"]

    provider = forms.ChoiceField(
        label=_("API"),
        choices=[
            ("openai", _("OpenAI Chat Completions, or a compatible server")),
            ("openai-responses", _("OpenAI Responses")),
            ("anthropic", _("Anthropic")),
            ("azure", _("Azure: Chat Completions")),
            ("azure-responses", _("Azure: Responses")),
            ("azure-anthropic", _("Azure: Claude")),
            ("bedrock", _("Amazon Bedrock: Claude")),
            ("vertex", _("Google Vertex: Claude")),
            ("vertex-gemini", _("Google Vertex: Gemini")),
        ],
    )
    base_url = forms.CharField(
        label=_("Address"),
        max_length=500,
        required=False,
        help_text=_("Leave empty for the provider's usual address. For Ollama: http://localhost:11434/v1"),
    )
    key = forms.CharField(
        label=_("Key"),
        max_length=4000,
        required=False,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text=_("It is stored encrypted, and never shown again. If empty, any stored one is kept."),
    )
    key_variable = forms.RegexField(
        r"^[A-Z][A-Z0-9_]*_KEY$",
        label=_("Or the environment variable that holds it"),
        max_length=100,
        required=False,
        error_messages={"invalid": _("Give the variable's name, such as OPENAI_API_KEY, and not the key.")},
    )

    def clean_key_variable(self) -> str:
        name: str = self.cleaned_data["key_variable"]
        if name.startswith("CONSILIUM_"):
            raise forms.ValidationError(_("That is one of the site's own secrets."))
        return name


class UnechoedTextarea(forms.Textarea):
    """Like a password field, it comes back empty."""

    def format_value(self, value: Any) -> None:
        return None


_CODE = {"class": "code", "dir": "ltr", "spellcheck": "false", "autocomplete": "off"}


class ChatbotForm(LimitsForm):
    field_order = ["name", "file", "secrets"]

    file = forms.CharField(
        label=_("Chatbot file"),
        max_length=LONGEST_FILE,
        required=False,
        widget=forms.Textarea({"rows": 14, **_CODE}),
        help_text=_(
            "TOML, as for “generate --chatbot”. {{message}} is the user's last turn, {{messages}} is every"
            " turn, and {{session}} is new for each answer. “reply” says where the chatbot's words are in"
            " its JSON response, as a JMESPath such as result.text."
        ),
    )
    secrets = forms.CharField(
        label=_("Secrets"),
        max_length=20_000,
        required=False,
        widget=UnechoedTextarea({"rows": 2, **_CODE}),
        help_text=_(
            "For each ${NAME} in the file, a line NAME=value. They are stored encrypted, and never shown"
            " again. Stored ones are kept, unless the host changes."
        ),
    )

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["name"].help_text = _("Auditors choose it by this, and commands take --model NAME.")
        self.fields["per_minute"].label = _("Requests a minute")

    def clean_file(self) -> str:
        return str(self.cleaned_data["file"]).replace("\r\n", "\n")

    def clean_secrets(self) -> dict[str, str]:
        secrets = {}
        for number, line in enumerate(self.cleaned_data["secrets"].splitlines(), 1):
            # As in a .env file, with or without "export" and quotation marks.
            if found := re.fullmatch(r"""\s*(?:export\s+)?(\w+)\s*=\s*(["']?)(.+?)\2\s*""", line):
                secrets[found[1]] = found[3]
            elif line.strip():
                raise forms.ValidationError(_("Write line %(n)d as NAME=value.") % {"n": number})
        return secrets
