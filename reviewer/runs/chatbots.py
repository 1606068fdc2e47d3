"""The chatbot behind an endpoint, and what a run records of it.

An administrator's is stored encrypted with its endpoint. A command's is never stored: only that command's
own process knows it, so only that command can resume its run.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from benchmark.formats.records import FormatError, turns
from benchmark.providers.chatbot.definition import Definition, History, read_definition
from benchmark.providers.chatbot.described import Chatbot
from benchmark.providers.chatbot.secrets import secrets_of
from reviewer.projects.db.bulk import batches
from reviewer.projects.errors import Refused
from reviewer.projects.models import CaseVersion
from reviewer.runs.encryption import decrypted, encrypted
from reviewer.runs.models import Endpoint

# As for any endpoint, an administrator can have only such variables read from the server's environment.
KEY_VARIABLE = re.compile(r"(?!CONSILIUM_)[A-Z][A-Z0-9_]*_KEY")
_of_commands: dict[str, Chatbot] = {}  # by `Chatbot.model`


@dataclass(frozen=True, repr=False)
class Stored:
    """An administrator's chatbot file, and the values that they gave for its variables."""

    file: str
    secrets: Mapping[str, str]

    @classmethod
    def at(cls, endpoint: Endpoint) -> "Stored | None":
        text = decrypted(endpoint.encrypted_key)
        return cls(**json.loads(text)) if text else None

    def encrypted(self) -> str:
        return encrypted(json.dumps(asdict(self)))

    @property
    def definition(self) -> Definition:
        return read_definition(self.file)

    @property
    def may_be_shown(self) -> bool:
        """Whether nothing that could be a key is typed into the file itself."""
        typed = secrets_of(self.definition, {})
        return not (typed.keys or typed.others)

    @property
    def about_history(self) -> str:
        return about_history(self.definition)

    def chatbot(self) -> Chatbot:
        """Raises `FormatError`."""
        allowed = {name: text for name, text in os.environ.items() if KEY_VARIABLE.fullmatch(name)}
        return Chatbot.with_variables(self.definition, {**allowed, **self.secrets})


def about_history(definition: Definition) -> str:
    """What a case's earlier turns and system message will come to."""
    said = {
        History.SENT: _("This chatbot is sent each case's whole conversation."),
        History.REPLAYED: _(
            "This chatbot keeps its own history, so it cannot be given a case's earlier assistant turns. It"
            " is sent the user's turns one by one, in a new session for each answer."
        ),
        History.LAST_ONLY: _("This chatbot is sent only the user's last turn of each case."),
    }
    system = "" if definition.takes_system_messages else _("It is not given a case's system message.")
    return f"{said[definition.history]} {system}".strip()


def from_file(text: str) -> Chatbot:
    """For a command, whose environment has the variables. Raises `FormatError`."""
    chatbot = Chatbot.with_variables(read_definition(text), os.environ)
    _of_commands[chatbot.model] = chatbot
    return chatbot


def chatbot_at(endpoint: Endpoint, model: str = "") -> Chatbot:
    """With `model`, the one that a run began with. Raises `Refused`."""
    if not endpoint.encrypted_key:
        if model not in _of_commands:
            raise Refused(_("A command gave this chatbot's file. To go on, run that command again."))
        return _of_commands[model]
    if (stored := Stored.at(endpoint)) is None:
        raise Refused(
            _("The chatbot's file cannot be read on this site. An administrator must enter it again.")
        )
    try:
        chatbot = stored.chatbot()
    except FormatError as error:
        raise Refused(*error.problems) from None
    if model not in ("", chatbot.model):
        raise Refused(
            _(
                "The chatbot's file has changed since this run began, in more than a key. Have it put back to"
                " resume, or start a run with another name."
            )
        )
    return chatbot


def record(chatbot: Chatbot, versions: Iterable[UUID | str]) -> dict[str, Any]:
    """For a run's plan. It counts the cases, given by their `versions`, that cannot be sent as they stand."""
    without_turns = without_system = 0
    for page in batches(list(versions), 500):
        for messages in CaseVersion.objects.filter(id__in=page).values_list("messages", flat=True):
            takes_turns, takes_system = chatbot.can_be_given(turns(messages))
            without_turns += not takes_turns
            without_system += not takes_system
    return chatbot.summary | {
        "cases_without_their_earlier_turns": without_turns,
        "cases_without_their_system_message": without_system,
    }
