"""The time zone in which pages show dates: the one that the reader's device reports (see site.js).

Only `base.html` uses it, so exports, the API, reports and pay stay in UTC whoever asks.
"""

from datetime import UTC, tzinfo
from zoneinfo import ZoneInfo

from django.http import HttpRequest

COOKIE = "consilium_zone"


def zone_of(request: HttpRequest) -> tzinfo:
    try:
        return ZoneInfo(request.COOKIES[COOKIE])
    except (KeyError, ValueError, OSError):  # none yet, or not the name of a zone
        return UTC
