"""Django's session and its user, read with prepared queries, since every request begins with both."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from allauth.account.auth_backends import AuthenticationBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviewer.projects.db.prepared import Prepared
from reviewer.projects.models import User

_read_ahead: ContextVar[User | None] = ContextVar("user_read_ahead", default=None)


@Prepared
def _stored(key: str) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key)


def _read_session(key: str) -> Session | None:
    """As a request's first statement, it shows whether a kept connection works, and so spares `SELECT 1`."""
    connection: Any = transaction.get_connection()
    if connection.connection and connection.health_check_enabled and not connection.health_check_done:
        connection.health_check_done = True
        try:
            return _stored.first(key)
        except (OperationalError, InterfaceError):
            connection.close()
    return _stored.first(key)


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        key = self.session_key or ""
        found = _read_session(key) if key.isalnum() else None
        if found and found.expire_date > timezone.now():
            return found
        self._session_key = None
        return None


@Prepared
def _user(id: UUID) -> QuerySet[User]:
    return User.objects.filter(id=id)


@contextmanager
def already_read(user: User | None) -> Iterator[None]:
    """Django checks the session against this row, and does not read it again."""
    token = _read_ahead.set(user)
    try:
        yield
    finally:
        _read_ahead.reset(token)


class Backend(AuthenticationBackend):
    def get_user(self, user_id: UUID) -> User | None:
        known = _read_ahead.get()
        user = known if known and known.id == user_id else _user.first(user_id)
        return user if user and self.user_can_authenticate(user) else None
