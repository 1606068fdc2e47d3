"""Telling PostgreSQL itself from a pooler in front of it, such as PgBouncer."""

import logging

from django.conf import settings
from django.db import connection

from reviewer.projects.errors import Refused

logger = logging.getLogger(__name__)
_ADVICE = "Set DATABASE_URL_DIRECT to the address of PostgreSQL itself."


def _is_undeclared() -> bool:
    """A pooler greets each client with a process id of its own making."""
    if connection.vendor != "postgresql" or settings.DATABASE_URL_DIRECT:
        return False
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()")
        return bool(cursor.fetchone()[0] != connection.connection.info.backend_pid)


def warn_if_undeclared() -> None:
    if _is_undeclared():
        logger.warning("DATABASE_URL leads to a pooler, so backups will fail, and exports may. %s", _ADVICE)


def refuse_undeclared() -> None:
    """`pg_dump` empties its connection's search path, and a pooler then hands that connection to the site."""
    if _is_undeclared():
        raise Refused(f"DATABASE_URL leads to a pooler, through which this would break the site. {_ADVICE}")
