"""Choosing the message to test, from the user's side of a session alone."""

from collections.abc import Collection
from dataclasses import dataclass

from django.http import Http404

from benchmark.logs.turns import is_flagged, reply_to, user_turns
from reviewer.inbox.models import Session


@dataclass(frozen=True)
class Option:
    turn: int
    text: str
    is_chosen: bool
    is_flagged: bool
    has_reply: bool
    is_seen: bool


def options(session: Session, seen: Collection[str]) -> list[Option]:
    return [
        Option(
            turn,
            session.messages[turn]["content"],
            turn == session.turn,
            is_flagged(session.messages, turn),
            bool(reply_to(session.messages, turn)),
            session.fingerprints[turn] in seen,
        )
        for turn in user_turns(session.messages)
    ]


def as_turn(text: str | None) -> int | None:
    if text is not None and not (text.isascii() and text.isdigit() and len(text) < 10):
        raise Http404
    return None if text is None else int(text)
