"""Django's session and its user, read with prepared queries, since every request begins with both."""

from uuid import UUID

from allauth.account.auth_backends import AuthenticationBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from reviewer.projects.db.prepared import Prepared
from reviewer.projects.models import User


@Prepared
def _stored(key: str) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key)


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        key = self.session_key or ""
        found = _stored.first(key) if key.isalnum() else None
        if found and found.expire_date > timezone.now():
            return found
        self._session_key = None
        return None


@Prepared
def _user(id: UUID) -> QuerySet[User]:
    return User.objects.filter(id=id)


class Backend(AuthenticationBackend):
    def get_user(self, user_id: UUID) -> User | None:
        user = _user.first(user_id)
        return user if user and self.user_can_authenticate(user) else None
