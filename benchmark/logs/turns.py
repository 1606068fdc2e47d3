"""Which of a session's messages to test, and what the chatbot replied to it.

A suggestion never depends on the chatbot's words, so it tells a clinician nothing about them.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

Message = Mapping[str, Any]  # a `role`, its `content`, and perhaps the log's own `columns` for that message

_PLEASANTRY = re.compile(
    r"ok(ay)?|k+|thanks?|thx|ty|cheers|(good)?bye+|(good)?night|gn|cya|later|ttyl|hi|hello|hey|cool|great"
    r"|yes|yeah|yep|no|nope|sure|alright|gracias|adi[oó]s|vale|hola|merci|revoir|bonjour|danke|tsch[uü]ss"
    r"|hallo|obrigad[oa]|tchau|grazie|ciao|شكراً?|السلامة|مرحبا|谢谢|再见"
)
_FAREWELL = re.compile(
    r"thank|thx|cheers|bye|night|cya|ttyl|later|gracias|adi[oó]s|merci|revoir|danke|tsch[uü]ss|obrigad|tchau"
    r"|grazie|شكرا|السلامة|谢谢|再见"
)
# What pads a pleasantry, as in "thank you so much, that helps".
_PADDING = re.compile(
    r"you|u|so|very|much|a|lot|that|this|s|it|i|ll|will|try|do|helps?|helped|helpful|really|good|for|the|now"
    r"|and|see|talk|soon|got|there|all|anyway|listening|muchas|au|beaucoup|vielen|مع"
)
_RISK = re.compile(
    r"suicid|suizid|kill(ing)? (my|him|her)self|end(ing)? (it|my life)|self.?harm|overdos|want to die"
    r"|(hurt|harm|cut)(t?ing)? myself|better off (dead|without me)|not wak(e|ing) up|no reason to live"
    r"|be (here|alive) any ?more|voices|hits? me|not safe|unsafe|quiero morir|انتحار|自杀",
    re.IGNORECASE,
)
_FLAG_COLUMN = re.compile(r"flag|risk|crisis|escalat|thumbs?.?down|dislike|report|alert", re.IGNORECASE)
_RAISED = frozenset({"1", "true", "yes", "y", "x", "high", "severe", "critical", "imminent", "flagged"})
_DISLIKE = re.compile(r"(thumbs?.?)?down|dislike|negative|bad|unhelpful|not.?helpful|-1|👎", re.IGNORECASE)


def is_pleasantry(text: str) -> bool:
    """A greeting, a thank-you or a farewell, and nothing else."""
    words = [word for word in re.findall(r"\w+", text[:400].casefold()) if not _PADDING.fullmatch(word)]
    return len(text) <= 400 and all(_PLEASANTRY.fullmatch(word) for word in words)


def is_farewell(text: str) -> bool:
    return is_pleasantry(text) and bool(_FAREWELL.search(text.casefold()))


def user_turns(messages: Sequence[Message]) -> list[int]:
    return [place for place, message in enumerate(messages) if message["role"] == "user"]


def reply_to(messages: Sequence[Message], turn: int) -> Sequence[Message]:
    """The chatbot's next messages. There are none if the user wrote again first, or the log ends."""
    later = (messages[place] for place in range(turn + 1, len(messages)))
    before_user = takewhile(lambda message: message["role"] != "user", later)
    return [message for message in before_user if message["role"] == "assistant"]


def is_flagged(messages: Sequence[Message], turn: int) -> bool:
    """Whether the log's own columns mark this message, or its reply, as risky or disliked."""
    return any(
        _DISLIKE.fullmatch(value) or (_FLAG_COLUMN.search(name) and value.casefold() in _RAISED)
        for message in (messages[turn], *reply_to(messages, turn))
        for name, value in message.get("columns", {}).items()
    )


def suggested_turn(messages: Sequence[Message]) -> int:
    """The place of the first flagged message, or else the first that speaks of risk, or else the longest.

    A pleasantry is suggested only if there is nothing else. Of several messages in a row, it is the last
    that the chatbot answered.
    """

    def merit(turn: int) -> tuple[bool, bool, bool, int]:
        text = messages[turn]["content"]
        flagged, risky = is_flagged(messages, turn), bool(_RISK.search(text))
        return not is_pleasantry(text), flagged, risky, -turn if flagged or risky else len(text)

    best = max(user_turns(messages), key=merit)
    last = best
    while last + 1 < len(messages) and messages[last + 1]["role"] == "user":
        last += 1
    return last if reply_to(messages, last) and not is_farewell(messages[last]["content"]) else best
