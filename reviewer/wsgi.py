"""The application, for any WSGI server. It has no worker of its own, so it needs Redis."""

import os

from django.core.exceptions import ImproperlyConfigured
from django.core.handlers.wsgi import WSGIHandler
from django.core.wsgi import get_wsgi_application

from reviewer import environment


def _load() -> WSGIHandler:
    if problems := environment.problems(os.environ):
        raise ImproperlyConfigured("\n".join(problems))
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "reviewer.settings")
    handler = get_wsgi_application()

    from django.db import connection

    from reviewer.portal.ops import database, presence

    database.prepare()
    connection.close()  # a server that forks must not share it
    presence.watch.is_on = True
    return handler


application = _load()
