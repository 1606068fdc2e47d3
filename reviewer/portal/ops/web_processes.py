"""Several web processes on one port. It cannot be imported on Windows, which has no `fork`.

gunicorn starts, replaces and stops them. Each serves through waitress, as a lone process does: gunicorn's own
workers give a thread to each slow upload, set no limit on a body, and do not read X-Forwarded-For.
"""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Sequence
from typing import Any

from django.db import connections
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.workers.base import Worker

from reviewer.portal.models import Process
from reviewer.portal.ops import listener, presence


class _Log(Logger):
    """gunicorn's lines go through the handler that keeps text and secrets out of the log."""

    def setup(self, cfg: Any) -> None:
        self.error_log.propagate = True


class _WebProcess(Worker):
    def run(self) -> None:
        wrapped: Sequence[Any] = self.sockets
        server = listener.create(self.wsgi, sockets=[each.sock for each in wrapped])
        threading.Thread(target=self._stop_if_orphaned, daemon=True).start()
        with presence.announced(Process.Role.WEB):
            server.run()

    def _stop_if_orphaned(self) -> None:
        """Or it would hold the port against the `serve` that replaces one that was killed."""
        while os.getppid() == self.ppid:
            time.sleep(1)
        os.kill(os.getpid(), signal.SIGTERM)

    def handle_exit(self, sig: int, frame: object) -> None:
        if self.alive:  # Ctrl-C comes twice, from the terminal and from gunicorn
            self.alive = False
            sys.exit(0)

    def handle_quit(self, sig: int, frame: object) -> None:
        self.handle_exit(sig, frame)


class _Supervisor(BaseApplication):
    def __init__(self, application: Any, **options: object) -> None:
        self._application, self._options = application, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return self._application


def bind(host: str, port: int) -> list[socket.socket]:
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    addresses = dict.fromkeys((family, address) for family, *_, address in found)
    return [socket.create_server(address, family=family, backlog=1024) for family, address in addresses]


def run(application: Any, sockets: Sequence[socket.socket], count: int) -> None:
    """It ends by raising `SystemExit`, in this process and in each that it has started."""
    _ = get_resolver().reverse_dict  # imports every view once, into memory that the processes share
    connections.close_all()  # which they must not share
    _Supervisor(
        application,
        bind=[f"fd://{each.detach()}" for each in sockets],
        workers=count,
        worker_class=_WebProcess,
        logger_class=_Log,
        timeout=0,  # a process that is busy with a long report is not to be killed
        control_socket_disable=True,
    ).run()
