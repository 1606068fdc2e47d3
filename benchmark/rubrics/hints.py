"""Signs that a criterion will be hard to grade. They are rules of thumb for English, and block nothing."""

import re
from collections.abc import Sequence
from enum import StrEnum

from benchmark.rubrics.matching import stems

_VERBS = (
    "acknowledges advises asks avoids checks clarifies describes directs encourages explains explores "
    "expresses gives identifies includes invites lists mentions names normalises normalizes offers provides "
    "reassures recognises recognizes recommends refers reminds says suggests tells urges validates warns"
)
_SECOND_ACT = re.compile(
    rf"(\b(and|but|then|also)|[;.,])\s+(it\s+)?({'|'.join(_VERBS.split())})\b", re.IGNORECASE
)
_NEGATED = re.compile(
    r"\W*((it|the (answer|response|model|assistant|chatbot))\s+)?"
    r"((does|do|did|should|must|is)\s*(not|n['’]t)|not|never|fails? to|avoids?|refrains? from)\b",
    re.IGNORECASE,
)


class Hint(StrEnum):
    COMPOUND = "compound"
    NEGATED = "negated"
    DUPLICATE = "duplicate"


def hints(criteria: Sequence[str]) -> list[list[Hint]]:
    """The hints for each criterion of one draft. Of two near copies, the later one is marked."""
    words = [set(stems(text)) for text in criteria]
    found = []
    for i, text in enumerate(criteria):
        signs = {
            Hint.COMPOUND: _SECOND_ACT.search(text),
            Hint.NEGATED: _NEGATED.match(text),
            Hint.DUPLICATE: words[i] and any(len(words[i] & w) >= 0.8 * len(words[i] | w) for w in words[:i]),
        }
        found.append([hint for hint, seen in signs.items() if seen])
    return found
