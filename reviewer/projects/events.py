"""Actions, and the hash-chained log that each of them writes to."""

import functools
import json
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC
from itertools import groupby
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django_stubs_ext import StrOrPromise

from benchmark.chain import BODY, link
from benchmark.digests import canonical, digest
from reviewer.projects.db import bulk
from reviewer.projects.db.prepared import Prepared
from reviewer.projects.models import ChainHead, Event, Member, User

P = ParamSpec("P")
R = TypeVar("R")

SITE_CHAIN = UUID(int=0)
LABELS: dict[str, StrOrPromise] = {}
SLOW = 0.2  # seconds
_writing = threading.RLock()


@dataclass
class _Pending:
    """What an action has gathered so far."""

    events: list[Event] = field(default_factory=list)
    locked_projects: set[UUID] = field(default_factory=set)
    sequels: list[Callable[[], object]] = field(default_factory=list)

    def take(self, inner: "_Pending") -> None:
        self.events += inner.events
        self.locked_projects |= inner.locked_projects
        self.sequels += inner.sequels


_pending: ContextVar[_Pending | None] = ContextVar("pending", default=None)


@contextmanager
def _turn_to_write() -> Iterator[None]:
    """SQLite's waiting writers sleep and try again, while its lock lies idle. A process's threads queue here.

    This only orders them: the database's lock still decides, so one that has waited long goes on to it.
    """
    connection = transaction.get_connection()
    queues = connection.vendor == "sqlite" and not connection.in_atomic_block
    has_turn = queues and _writing.acquire(timeout=2)
    try:
        yield
    finally:
        if has_turn:
            _writing.release()


def action(function: Callable[P, R]) -> Callable[P, R]:
    """Run a change of state in one transaction with the events that it logs.

    The events join the chain only when the outermost action ends, so the chain's head is always
    the last lock taken. Before it come the project, if at all, and then cases in order of id.
    """

    @functools.wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        outer, own = _pending.get(), _Pending()
        token = _pending.set(own)
        try:
            with _turn_to_write(), transaction.atomic():
                began = time.monotonic()
                result = function(*args, **kwargs)
                if outer is not None:
                    outer.take(own)
                    return result
                if time.monotonic() - began > SLOW:
                    _check_foreign_keys()
                _append(own.events, own.locked_projects)
        finally:
            _pending.reset(token)
        for sequel in own.sequels:
            sequel()
        return result

    return run


def _check_foreign_keys() -> None:
    """Or PostgreSQL would check them at the commit, with the chain's head locked, which can take seconds."""
    connection = transaction.get_connection()
    if connection.vendor == "postgresql":
        connection.check_constraints()


def is_in_action() -> bool:
    return _pending.get() is not None


def _in_action(what: str) -> _Pending:
    pending = _pending.get()
    if pending is None:
        raise RuntimeError(f"{what} outside an action.")
    return pending


def afterwards(sequel: Callable[[], object]) -> None:
    """Call it when the outermost action has ended, and so with no lock held. A rollback drops it."""
    _in_action("A sequel was asked for").sequels.append(sequel)


def note_locked(project: UUID) -> None:
    """The action's events then move `ChainHead.last_change`."""
    if pending := _pending.get():
        pending.locked_projects.add(project)


def log(event: Event) -> None:
    _in_action(f"{event.action} was logged").events.append(event)


@dataclass(frozen=True)
class EventType:
    key: str
    label: StrOrPromise

    def __post_init__(self) -> None:
        LABELS[self.key] = self.label

    def log(self, by: Member | User | None, subject: UUID | None = None, **facts: Any) -> None:
        """Inside an action. It takes what `event` does."""
        log(self.event(by, subject, **facts))

    def event(
        self,
        by: Member | User | None,
        subject: UUID | None = None,
        *,
        project: UUID | None = None,
        case: UUID | None = None,
        content: object = None,
        **details: object,
    ) -> Event:
        """`by` is `None` for the system. `content` is only hashed; `details` are stored, so hold no text."""
        salt = "" if content is None else secrets.token_hex(16)
        return Event(
            project_id=by.project_id if isinstance(by, Member) else project,
            actor=by.id if by else None,
            action=self.key,
            subject=subject,
            case=case,
            details=json.loads(canonical(details)),
            content_digest=digest(content, salt=salt) if salt else "",
            salt=salt,
        )


def _chain(event: Event) -> UUID:
    return event.project_id or SITE_CHAIN


@Prepared
def _locked_head(chain: UUID) -> QuerySet[ChainHead]:
    return ChainHead.objects.select_for_update().filter(id=chain)


def _append(events: list[Event], locked_projects: set[UUID]) -> None:
    for chain, batch in groupby(sorted(events, key=_chain), _chain):
        head = _locked_head.first(chain) or ChainHead.objects.select_for_update().get_or_create(id=chain)[0]
        now = timezone.now()
        for event in batch:
            event.number, event.previous, event.at = head.number + 1, head.hash, now
            head.number = event.number
            head.hash = event.hash = event_hash(event)
        if chain in locked_projects:
            head.last_change = head.number
        bulk.update(head, "number", "hash", "last_change")
    bulk.insert(events, analyse=False)


def body_of(event: Event) -> dict[str, object]:
    at = event.at.astimezone(UTC).isoformat(timespec="microseconds")
    return {**{name: getattr(event, name) for name in BODY}, "at": at}


def event_hash(event: Event) -> str:
    return link(_chain(event), event.number, event.action, event.previous, digest(body_of(event)))


def first_broken_event(project: UUID | None) -> int | None:
    """The number of the first event that was altered or removed, or `None` if the chain holds."""
    head = ChainHead.objects.filter(id=project or SITE_CHAIN).first() or ChainHead()
    number, previous = 0, ""
    for event in Event.objects.filter(project=project).order_by("number").iterator():
        number += 1
        if (event.number, event.previous, event.hash) != (number, previous, event_hash(event)):
            return number
        if number == head.number and event.hash != head.hash:
            return number
        previous = event.hash
    return number + 1 if number < head.number else None
