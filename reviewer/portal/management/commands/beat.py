from typing import Any

from reviewer.celery import app
from reviewer.portal.commands import ConsiliumCommand
from reviewer.portal.management.commands.worker import require_redis


class Command(ConsiliumCommand):
    help = "Schedule the periodic sweep on Redis. One is enough, and a second does no harm."

    def run(self, **options: Any) -> None:
        require_redis()
        app.start(["beat", "--scheduler=celery.beat:Scheduler"])
