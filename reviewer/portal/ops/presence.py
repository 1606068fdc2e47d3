"""Which processes are running. Each says so in the database, which they share even when Redis is down."""

import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

from celery.signals import task_success
from django.conf import settings
from django.db import Error, connection
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from reviewer import __version__
from reviewer.celery import MAIN_QUEUE, MODELS_QUEUE
from reviewer.portal.models import Process

logger = logging.getLogger(__name__)

PULSE = timedelta(seconds=10)
SILENCE = 3 * PULSE
REMEMBERED_FOR = timedelta(days=1)
QUEUES = {MAIN_QUEUE, MODELS_QUEUE}
Threads = Callable[[], Mapping[str, int]]
_swept_at: datetime | None = None


def key_mark(key: str | None = None) -> str:
    """Tells secret keys apart without giving one away."""
    return salted_hmac("key mark", "", secret=key, algorithm="sha256").hexdigest()[:16]


@task_success.connect
def _note_sweep(sender: Any = None, **details: object) -> None:
    global _swept_at
    if sender.name == "sweep":
        _swept_at = timezone.now()


@contextmanager
def announced(role: Process.Role, threads: Threads = dict) -> Iterator[None]:
    """A process that is killed leaves its row behind, which is how the operator learns of it."""
    done = threading.Event()
    me = Process(
        id=uuid.uuid4(),
        role=role,
        host=socket.gethostname(),
        pid=os.getpid(),
        version=__version__,
        key_mark=key_mark(),
        started_at=timezone.now(),
    )

    def renew() -> None:
        me.seen_at, me.swept_at, me.threads = timezone.now(), _swept_at, dict(threads())
        try:
            me.save()
        except Error as error:
            logger.warning("The %s process could not report that it is running: %s", role.value, error)
        finally:
            connection.close()

    def pulse() -> None:
        while not done.wait(PULSE.total_seconds()):
            renew()

    with suppress(Error):  # a full disk must not keep the pages from being read
        Process.objects.filter(seen_at__lt=timezone.now() - REMEMBERED_FOR).delete()
    renew()
    logger.info("The %s process has started, at version %s.", role.value, __version__)
    thread = threading.Thread(target=pulse, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(5)
        with suppress(Error):
            Process.objects.filter(id=me.id).delete()
        logger.info("The %s process has stopped.", role.value)


def running() -> QuerySet[Process]:
    return Process.objects.filter(seen_at__gte=timezone.now() - SILENCE)


def unserved_queues() -> set[str]:
    return QUEUES.difference(*running().values_list("threads", flat=True))


def last_sweep() -> datetime | None:
    return max(filter(None, Process.objects.values_list("swept_at", flat=True)), default=None)


def sweep_is_overdue() -> bool:
    """A sweep needs the scheduler, the broker and a worker, so it is late if any of them is stuck."""
    starts = running().filter(role=Process.Role.WORKER).values_list("started_at", flat=True)
    since = last_sweep() or min(starts, default=None)
    allowed = 3 * timedelta(seconds=settings.SWEEP_SECONDS) + SILENCE
    return since is not None and timezone.now() - since > allowed


class Watch:
    """What pages say about workers. It costs a web process one query in five seconds, however busy it is."""

    SECONDS = 5

    def __init__(self) -> None:
        self.is_on = False  # until a server starts: a command that renders a report has no workers to miss
        self.own_threads: Threads | None = None
        self._until = 0.0
        self._unserved: set[str] = set()

    def missing(self) -> str:
        """ "all", "models" if only model calls have no worker, or nothing."""
        if not self.is_on:
            return ""
        if self.own_threads:
            self._unserved = QUEUES.difference(self.own_threads())
        elif time.monotonic() >= self._until:
            self._until = time.monotonic() + self.SECONDS
            self._unserved = unserved_queues()
        return "all" if MAIN_QUEUE in self._unserved else "models" if self._unserved else ""


watch = Watch()
