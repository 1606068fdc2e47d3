"""The web server, and the worker that runs beside it when there is no Redis."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress.server import create_server

from reviewer.celery import MAIN_QUEUE, MODELS_QUEUE, app, consume, enqueue
from reviewer.environment import is_loopback
from reviewer.portal.models import Process
from reviewer.portal.ops import logs, presence
from reviewer.projects.errors import Refused
from reviewer.work import jobs


@contextmanager
def pools(sizes: Mapping[str, int]) -> Iterator[presence.Threads]:
    """A real Celery worker for each queue, as threads. Yields a way to ask which are still alive."""
    from celery.worker import WorkController, state
    from kombu.asynchronous import set_event_loop

    state.should_stop, threads = None, []
    for queue, size in sizes.items():  # one at a time, since each picks its queue on the app that they share
        ready = threading.Event()
        set_event_loop(None)  # or it would share the last worker's, which only one thread may use
        worker = WorkController(
            app=app,
            hostname=f"{queue}-{os.getpid()}",
            queues=[queue],
            pool_cls="threads",
            concurrency=size,
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
            ready_callback=lambda consumer, ready=ready: ready.set(),
        )
        threads.append(threading.Thread(target=consume, args=[worker, queue], daemon=True))
        threads[-1].start()
        if not ready.wait(30):
            raise Refused(
                "The background worker did not start. If REDIS_URL is set, check that Redis is running."
            )
    try:
        yield lambda: {
            queue: size
            for (queue, size), thread in zip(sizes.items(), threads, strict=True)
            if thread.is_alive()
        }
    finally:
        jobs.stopping.set()
        state.should_stop = 0  # type: ignore[assignment]
        for thread in threads:
            thread.join(15)


@contextmanager
def embedded_worker() -> Iterator[None]:
    """Both pools and beat. The memory broker starts empty, so a sweep refills it."""
    from celery import beat

    with (
        pools({MAIN_QUEUE: 2, MODELS_QUEUE: 4}) as threads,
        presence.announced(Process.Role.WORKER, threads),
        presence.announced(Process.Role.BEAT),
    ):
        presence.watch.own_threads = threads
        clock: Any = beat.EmbeddedService(app, thread=True, scheduler_cls="celery.beat:Scheduler")
        clock.start()
        enqueue("sweep")
        try:
            yield
        finally:
            clock.stop()


def stay_up() -> None:
    """For a long-lived process: SIGTERM stops it as Ctrl-C does, and all errors go to the log."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logs.catch_everything()


def _behind_proxy() -> dict[str, Any]:
    """waitress drops these headers from anyone else, so that no client can choose its own address."""
    if not settings.TRUSTED_PROXY:
        return {}
    return {
        "trusted_proxy": settings.TRUSTED_PROXY,
        "trusted_proxy_count": settings.ALLAUTH_TRUSTED_PROXY_COUNT,
        "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
    }


def serve(host: str, port: int, on_ready: Callable[[str], None]) -> None:
    """Return on Ctrl-C or SIGTERM. `on_ready` is given the address at which the pages answer."""
    if not 0 <= port <= 65535:
        raise Refused(f"{port} is not a port: they go up to 65535.")
    if not settings.PUBLIC_URL:
        settings.ALLOWED_HOSTS.append(host if is_loopback(host) else "*")
    try:
        server = create_server(
            get_wsgi_application(),
            host=host,
            port=port,
            threads=8,
            ident="Consilium",
            # Browsers keep idle connections open. At the default of 100, they would shut others out.
            connection_limit=500,
            asyncore_use_poll=True,
            **_behind_proxy(),
        )
    except (OSError, ValueError) as error:
        raise Refused(f"Cannot listen on {host}, port {port}: {error}. Choose another with --port.") from None
    stay_up()
    presence.watch.is_on = True
    with (
        suppress(KeyboardInterrupt),
        nullcontext() if settings.REDIS_URL else embedded_worker(),
        presence.announced(Process.Role.WEB),
    ):
        name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        on_ready(settings.PUBLIC_URL or f"http://{name}:{getattr(server, 'effective_port', port)}")
        server.run()
