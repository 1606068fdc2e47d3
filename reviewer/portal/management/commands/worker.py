from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from reviewer.celery import app
from reviewer.portal.commands import ConsiliumCommand
from reviewer.projects.errors import Refused


def require_redis() -> None:
    if not settings.REDIS_URL:
        raise Refused("Set REDIS_URL. Without it, `serve` does the background work itself.")


class Command(ConsiliumCommand):
    help = "Run background work from Redis. Any number of workers may run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--concurrency", type=int, default=4, metavar="N")

    def run(self, **options: Any) -> None:
        require_redis()
        quiet = ["--without-mingle", "--without-gossip", "--without-heartbeat"]
        app.worker_main(["worker", "--pool=threads", f"--concurrency={options['concurrency']}", *quiet])
