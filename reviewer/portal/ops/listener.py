"""waitress, as every web process runs it."""

import sys
from typing import Any

from django.conf import settings
from waitress.server import create_server
from waitress.task import ThreadedTaskDispatcher

from reviewer.portal.ops import probes

THREADS = 8


class _Threads(ThreadedTaskDispatcher):
    """The probe for life has a thread of its own, since all the others may be waiting for the database."""

    def __init__(self) -> None:
        super().__init__()
        self.set_thread_count(THREADS)
        self._for_probe = ThreadedTaskDispatcher()
        self._for_probe.set_thread_count(1)

    def add_task(self, task: Any) -> None:
        request = task.requests[0]
        if not request.error and request.path == probes.LIVE and request.command in probes.METHODS:
            self._for_probe.add_task(task)
        else:
            super().add_task(task)


def _behind_proxy() -> dict[str, Any]:
    """waitress drops these headers from anyone else, so that no client can choose its own address."""
    if not settings.TRUSTED_PROXY:
        return {}
    return {
        "trusted_proxy": settings.TRUSTED_PROXY,
        "trusted_proxy_count": settings.ALLAUTH_TRUSTED_PROXY_COUNT,
        "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
    }


def create(application: Any, **where: Any) -> Any:
    """`where` is a `host` and `port`, or `sockets`. The result's `run` serves until Ctrl-C or an exit."""
    # After each statement, a request waits this long for any thread that is computing, such as the sweep.
    # Python's 5 ms would make a save take a tenth of a second, much of it with the write lock held.
    sys.setswitchinterval(0.0005)
    return create_server(
        application,
        _dispatcher=_Threads(),
        ident="Consilium",
        # Browsers keep idle connections open. At the default of 100, they would shut others out.
        connection_limit=500,
        asyncore_use_poll=True,
        **_behind_proxy(),
        **where,
    )
