from contextlib import suppress
from typing import Any

from celery.beat import Scheduler, Service

from reviewer.celery import app
from reviewer.portal.commands import ConsiliumCommand
from reviewer.portal.management.commands.worker import require_redis
from reviewer.portal.models import Process
from reviewer.portal.ops import presence
from reviewer.portal.ops.server import stay_up


class Command(ConsiliumCommand):
    help = (
        "Schedule the regular check for waiting and expired work, through Redis. One such process is"
        " enough, and a second does no harm."
    )

    def run(self, **options: Any) -> None:
        require_redis()
        stay_up()
        app.loader.import_default_modules()
        with suppress(KeyboardInterrupt), presence.announced(Process.Role.BEAT):
            Service(app, scheduler_cls=Scheduler).start()  # which keeps no schedule on disk
