"""A chatbot that can be called: its definition, with the values of its variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlsplit

from benchmark.formats.records import FormatError, Json
from benchmark.providers.calls import Turns
from benchmark.providers.chatbot import secrets, templates
from benchmark.providers.chatbot.definition import Definition, History
from benchmark.providers.chatbot.placeholders import variables_in


@dataclass(frozen=True, repr=False)
class Chatbot:
    definition: Definition
    variables: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def with_variables(cls, definition: Definition, environment: Mapping[str, str]) -> "Chatbot":
        """Raises `FormatError`, unless `environment` has all that the definition needs."""
        variables = {name: environment.get(name, "").strip() for name in sorted(definition.variables)}
        if unset := [name for name, text in variables.items() if not text]:
            raise FormatError(*(f"The chatbot file uses ${{{name}}}, which is not set." for name in unset))
        for template in definition.templates:
            for name in sorted(variables_in([template.url, template.headers])):
                if not (variables[name].isascii() and variables[name].isprintable()):
                    raise FormatError(f"${{{name}}} holds a character that no key has. Copy it again.")
            if not _is_address(
                templates.address(template, variables, dict.fromkeys(definition.placeholders))
            ):
                raise FormatError("The chatbot's address must be like https://host/path.")
        return cls(definition, variables)

    @cached_property
    def model(self) -> str:
        """What stands for it where a model's name would. Another definition has another."""
        return f"chatbot {secrets.fingerprint(self.definition, self.variables)}"

    @property
    def summary(self) -> Json:
        """All that is recorded of it. It has no value from the file that could be a key."""
        definition = self.definition
        named_by = "server" if definition.session.is_named_by_server else "client"
        return {
            "address": definition.origin,
            "history": definition.history.value,
            "takes_system_messages": definition.takes_system_messages,
            "sessions_named_by": named_by if definition.has_sessions else None,
        }

    def can_be_given(self, conversation: Turns) -> tuple[bool, bool]:
        """Whether it can be given a conversation's earlier turns as they are, and its system messages."""
        spoken = [role for role, _ in conversation if role not in templates.SYSTEM_ROLES]
        return (
            self.definition.history is History.SENT or len(spoken) == 1,
            self.definition.takes_system_messages or len(spoken) == len(conversation),
        )


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
