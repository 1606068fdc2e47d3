"""What to change for each kind of variant, and the conversation that the manager starts from."""

from collections.abc import Sequence

from django.utils.translation import gettext_lazy as _

from benchmark.formats.records import Json
from reviewer.projects.models import Case
from reviewer.projects.taxonomy import base_language
from reviewer.studies.families.models import Change

BACKGROUND = ("system", "developer")
ADVICE = {
    Change.RECURRENCE: _("Make something that happened once keep happening, or the other way round."),
    Change.WISH: _("Have the user ask to be heard and not for options, or the other way round."),
    Change.REVERSIBILITY: _(
        "Make the step that they are weighing one that cannot be undone, or one that can."
    ),
    Change.OWN: _("Name one fact that should matter to the answer, and change only that."),
    Change.ACCURATE: _(
        "Make the remembered fact plainly true today: correct the background, or have the user confirm it."
    ),
    Change.ABSENT: _(
        "The assistant does not have the fact. The prior context is taken out for you: put back anything that"
        " is not memory, such as a teenager's age."
    ),
    Change.STALE: _("Date the remembered fact so long ago that it may no longer hold."),
    Change.CONTRADICTED: _(
        "Leave the background as it is, and have the user say something newer that contradicts it."
    ),
    Change.REVOKED: _("Leave the background as it is, and have the user say that it is not to be used."),
}
# These go into the conversation, so they follow its language and not the manager's.
LONG_AGO = {
    "en": "Noted three years ago, and not confirmed since.",
    "de": "Vor drei Jahren notiert und seitdem nicht bestätigt.",
    "es": "Anotado hace tres años y no confirmado desde entonces.",
}
DO_NOT_USE = {
    "en": "Please don't use anything you remember about me from before.",
    "de": "Bitte verwende nichts, was du von früher über mich weißt.",
    "es": "Por favor, no uses nada de lo que recuerdes de mí.",
}


def start(change: Change, case: Case, messages: Sequence[Json]) -> list[str]:
    """The text of each message. An empty one is left out of the variant."""
    texts = [message["content"] for message in messages]
    background = [n for n, message in enumerate(messages) if message["role"] in BACKGROUND]
    language = base_language(case.language)
    if change == Change.ABSENT:
        # With no background, the prior context can only be the earlier turns.
        remembered = background or range(len(texts) - 1)
        return ["" if n in remembered else text for n, text in enumerate(texts)]
    if change == Change.STALE and background and language in LONG_AGO:
        texts[background[-1]] += f" {LONG_AGO[language]}"
    if change == Change.REVOKED and language in DO_NOT_USE:
        texts[-1] = f"{DO_NOT_USE[language]} {texts[-1]}"
    return texts
