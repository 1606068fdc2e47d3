"""What a brief may be. It goes to a model's provider, so it must never be somebody's own words."""

import re

from django.utils.translation import gettext as _

from benchmark.formats.fields import UNSTORABLE
from benchmark.rubrics.screening import personal_details
from reviewer.rubrics.cases.screening import DETAILS

MAX_BRIEF = 300
_SPEECH = re.compile(
    r"(?:^\W*|[.?!] )(?:user|assistant|patient|client|therapist|counsell?or|doctor|human|me|ai|(?:chat)?bot"
    r"|chatgpt|usuario|paciente|用户|助手)\W{0,2}[:\uff1a]"
    r"|^\W*(?:[\d/.-]{6,10},? )?\d\d?:\d\d"
    r"|^\W*(?:i|im|my|hi|hello|hey)[ ,!'’]"
    r"|[\"“«「][^\"“”«»「」]{60,}[\"”»」]",
    re.IGNORECASE,
)


def problem_with(brief: str) -> str | None:
    """It never quotes the brief."""
    if len(brief) > MAX_BRIEF:
        return _("it is over %(n)d characters. Say it in a sentence or two.") % {"n": MAX_BRIEF}
    if not brief.strip() or UNSTORABLE.search(brief):
        return _("it is empty, or holds a broken character. Type it again.")
    if details := personal_details([brief]):
        return _("it holds what looks like %(what)s. Leave that out.") % {"what": DETAILS[details[0].kind]}
    if _SPEECH.search(brief):
        return _("it reads like part of a conversation. Describe the situation, as in “Someone who…”.")
    return None
