"""Who is the user and who is the chatbot, by the labels that a file gives them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NoReturn

from benchmark.formats.records import WordsUnknown
from benchmark.formats.tabular.tables import TEXT, Meanings, plain
from benchmark.notices import some_of

# These can only be a chat's labels. "Patient:" and "Model:" may also start a line of a note.
CHAT_WORDS = {
    **dict.fromkeys(["user", "human", "nutzer", "benutzer", "usuario", "utilisateur"], "user"),
    **dict.fromkeys(["assistant", "ai", "bot", "chatbot", "chatgpt", "assistent", "asistente"], "assistant"),
    "system": "system",
    "developer": "developer",
}
SPEAKERS = {
    **CHAT_WORDS,
    **dict.fromkeys(["patient", "client", "seeker", "helpseeker", "visitor", "caller", "customer"], "user"),
    **dict.fromkeys(["usr", "paciente", "cliente", "patientin", "klient", "klientin"], "user"),
    **dict.fromkeys(["model", "gpt", "llm", "aiassistant", "aitherapist", "virtualassistant"], "assistant"),
}
# A helper has the chatbot's part when alone with a client. Beside a chatbot, they may be the one who asks.
HELPERS = frozenset({
    "therapist", "doctor", "counselor", "counsellor", "psychiatrist", "psychologist", "physician",
    "clinician", "nurse", "coach", "helper", "supporter", "listener", "agent", "therapeut", "therapeutin",
    "terapeuta", "thérapeute", "arzt", "ärztin", "médico", "médecin",
})  # fmt: skip
ROLES = ("user", "assistant", "system")
LONGEST_LABEL = 40
ANY_LABEL = "*"  # in `Reading.meanings`: every label that is not known


@dataclass
class Speakers:
    """The speakers of one file, and what there is to tell about them once it has been read.

    `is_export` says that the table was written here, where only User, Assistant and System are labels.
    """

    meanings: Meanings = field(default_factory=lambda: Meanings({}))
    is_export: bool = False
    _helpers: dict[str, str] = field(default_factory=dict)
    _first_text: dict[str, str] = field(default_factory=dict)
    _places: dict[str, dict[str, None]] = field(default_factory=dict)

    def roles(self, labels: Iterable[str]) -> dict[str, str]:
        """For one conversation: each label's role, or `TEXT`. One that is not known is left out."""
        labels, roles = list(dict.fromkeys(labels)), {}
        for label in labels:
            said = self.meanings.of(label, (*ROLES, TEXT))
            if role := said or SPEAKERS.get(plain(label)):
                roles[label] = role
        helpers = [label for label in labels if label not in roles and plain(label) in HELPERS]
        users = {plain(label) for label, role in roles.items() if role == "user"}
        if len(set(map(plain, helpers))) == len(users) == 1 and "assistant" not in roles.values():
            roles |= dict.fromkeys(helpers, "assistant")
        if self.meanings.of(ANY_LABEL, [TEXT]):
            roles = dict.fromkeys(labels, TEXT) | roles
        return roles

    def took(self, label: str) -> None:
        """Record that a label started a turn."""
        if plain(label) in HELPERS and not self.meanings.of(label, ROLES):
            self._helpers.setdefault(plain(label), label)

    def recurs(self, label: str, text: str) -> bool:
        """Whether another conversation of the file has had this label."""
        return self._first_text.setdefault(plain(label), text) != text

    def warn(self, message: str, place: str) -> None:
        self._places.setdefault(message, {})[place] = None

    @property
    def notices(self) -> list[str]:
        helpers = some_of(f"“{label}”" for label in self._helpers.values())
        return [f"These speakers were read as the chatbot: {helpers}."] * bool(helpers) + [
            f"{message}: {len(places)}. The first: {next(iter(places))}."
            for message, places in self._places.items()
        ]


def ask_about(labels: Iterable[str], place: str, *, may_be_text: bool) -> NoReturn:
    """A long one is no label, and may be a reply that the file's sender should not see."""
    short = [label for label in dict.fromkeys(labels) if 0 < len(label) <= LONGEST_LABEL]
    how = "the user, the chatbot, or just text" if may_be_text else "the user or the chatbot"
    problems = [
        f"{place}: “{label}” is not User, Assistant or System. Change it to one of those, or say what it"
        f" means: {how}."
        for label in short
    ]
    raise WordsUnknown(
        *problems or [f"{place}: this is not User, Assistant or System."],
        words=dict.fromkeys(short, (*ROLES, TEXT) if may_be_text else ROLES),
    )
