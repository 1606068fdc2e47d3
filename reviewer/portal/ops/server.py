"""The web server, and the worker that runs beside it when there is no Redis."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection

from reviewer.celery import MAIN_QUEUE, MODELS_QUEUE, app, consume, enqueue
from reviewer.environment import is_loopback
from reviewer.portal.models import Process
from reviewer.portal.ops import listener, logs, presence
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


def process_count() -> int:
    """What CONSILIUM_WEB_PROCESSES comes to on this machine. Raises `Refused` if that cannot work."""
    asked: str = settings.WEB_PROCESSES
    if asked != "auto" and not (asked.isdecimal() and int(asked) > 0):
        raise Refused("CONSILIUM_WEB_PROCESSES must be auto, or a whole number above 0.")
    if asked != "auto" and int(asked) == 1:
        return 1
    if not hasattr(os, "fork"):
        raise Refused("CONSILIUM_WEB_PROCESSES must be 1 on Windows. Start `serve` on several ports instead.")
    if not (settings.REDIS_URL and connection.vendor == "postgresql"):
        raise Refused(
            "Several web processes need PostgreSQL and Redis. Set DATABASE_URL and REDIS_URL, or leave"
            " CONSILIUM_WEB_PROCESSES out."
        )
    with connection.cursor() as cursor:
        cursor.execute("SHOW max_connections")
        allowed = int(cursor.fetchone()[0])
    each = listener.THREADS + 1  # and one to say that it is running
    if asked == "auto":  # half of the connections are left for workers and commands
        return max(1, min(os.cpu_count() or 1, allowed // 2 // each))
    if (needed := int(asked) * each) >= allowed:
        raise Refused(
            f"{asked} web processes need {needed} connections, and PostgreSQL allows {allowed} in all. Lower"
            " CONSILIUM_WEB_PROCESSES, or raise max_connections."
        )
    return int(asked)


@contextmanager
def _listening(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise Refused(f"Cannot listen on {host}, port {port}: {error}. Choose another with --port.") from None


def _address(host: str, port: int) -> str:
    name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    return settings.PUBLIC_URL or f"http://{name}:{port}"


def serve(host: str, port: int, on_ready: Callable[[str], None]) -> None:
    """End on Ctrl-C or SIGTERM. `on_ready` is given the address at which the pages answer."""
    if not 0 <= port <= 65535:
        raise Refused(f"{port} is not a port: they go up to 65535.")
    if not settings.PUBLIC_URL:
        settings.ALLOWED_HOSTS.append(host if is_loopback(host) else "*")
    if (count := process_count()) > 1:
        _serve_from_several(host, port, on_ready, count)
    else:
        _serve_from_this(host, port, on_ready)


def _serve_from_this(host: str, port: int, on_ready: Callable[[str], None]) -> None:
    with _listening(host, port):
        server = listener.create(get_wsgi_application(), host=host, port=port)
    stay_up()
    presence.watch.is_on = True
    with (
        suppress(KeyboardInterrupt),
        nullcontext() if settings.REDIS_URL else embedded_worker(),
        presence.announced(Process.Role.WEB),
    ):
        on_ready(_address(host, getattr(server, "effective_port", port)))
        server.run()


def _serve_from_several(host: str, port: int, on_ready: Callable[[str], None], count: int) -> None:
    from reviewer.portal.ops import web_processes

    with _listening(host, port):
        sockets = web_processes.bind(host, port)
    stay_up()
    presence.watch.is_on = True
    with suppress(KeyboardInterrupt):
        on_ready(_address(host, sockets[0].getsockname()[1]))
        web_processes.run(get_wsgi_application(), sockets, count)
