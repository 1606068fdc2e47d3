"""Where a message waits for the next page."""

from typing import Any

from django.contrib.messages.storage.base import Message
from django.contrib.messages.storage.fallback import FallbackStorage
from django.http import HttpResponseBase


class Storage(FallbackStorage):
    """In the session, since a message can quote a case or a name.

    The thanks for a submission, which alone has a tag, quotes nothing, and goes in a cookie. Django's
    `SessionStorage` would write the session twice for it, which makes each submission about 15% slower.
    Its other storages put any message in a cookie.
    """

    storages: list[Any]

    def _get(self, *args: Any, **kwargs: Any) -> tuple[list[Message], bool]:
        cookie, session = self.storages
        thanks, _ = cookie._get()
        others, _ = session._get()
        return [*(thanks or ()), *(others or ())], True

    def _store(
        self, messages: list[Message], response: HttpResponseBase, *args: Any, **kwargs: Any
    ) -> list[Message]:
        cookie, session = self.storages
        thanks = [message for message in messages if message.extra_tags]
        if thanks or cookie.cookie_name in self.request.COOKIES:  # storing none deletes the cookie
            cookie._store(thanks, response)
        session._store([message for message in messages if not message.extra_tags], response)
        return []
