"""Where a message waits for the next page."""

from typing import Any

from django.contrib.messages.storage.base import Message
from django.contrib.messages.storage.fallback import FallbackStorage
from django.http import HttpResponseBase


class Storage(FallbackStorage):
    """In the session, since a message can quote a case or a name.

    The thanks for a submission, which alone has a tag, quotes nothing. It goes in a cookie, and that saves
    two writes to the database for each piece of work.
    """

    storages: list[Any]

    def _get(self, *args: Any, **kwargs: Any) -> tuple[list[Message], bool]:
        return [message for storage in self.storages for message in storage._get()[0] or ()], True

    def _store(
        self, messages: list[Message], response: HttpResponseBase, *args: Any, **kwargs: Any
    ) -> list[Message]:
        cookie, session = self.storages
        if (thanks := [message for message in messages if message.extra_tags]) or (
            cookie.cookie_name in self.request.COOKIES
        ):
            cookie._store(thanks, response)
        session._store([message for message in messages if not message.extra_tags], response)
        return []
