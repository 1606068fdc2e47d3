import time
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.conf import settings

from reviewer.celery import MAIN_QUEUE, MODELS_QUEUE
from reviewer.portal.commands import ConsiliumCommand
from reviewer.portal.models import Process
from reviewer.portal.ops import presence
from reviewer.portal.ops.server import pools, stay_up
from reviewer.projects.errors import Refused


def require_redis() -> None:
    if not settings.REDIS_URL:
        raise Refused("Set REDIS_URL. Without it, `serve` does the background work itself.")


class Command(ConsiliumCommand):
    help = "Run background work from Redis. Any number of workers may run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--concurrency",
            type=int,
            default=4,
            metavar="N",
            help="threads for handing out work, and other short jobs",
        )
        parser.add_argument(
            "--lanes", type=int, default=2, metavar="N", help="groups of model calls to run at once"
        )

    def run(self, **options: Any) -> None:
        require_redis()
        sizes = {MAIN_QUEUE: options["concurrency"], MODELS_QUEUE: options["lanes"]}
        if not (sizes := {queue: size for queue, size in sizes.items() if size > 0}):
            raise Refused("Give --concurrency or --lanes a number above 0.")
        stay_up()
        with (
            suppress(KeyboardInterrupt),
            pools(sizes) as threads,
            presence.announced(Process.Role.WORKER, threads),
        ):
            while threads() == sizes:
                time.sleep(1)
            raise Refused("A pool of this worker has ended. Start it again.")
