"""The Celery app. The database holds what is to be done; a message only wakes a worker up."""

import logging
import os
import threading
from typing import TYPE_CHECKING, Any

from celery import Celery
from celery.app.amqp import AMQP
from django.conf import settings
from django.db import transaction
from kombu.exceptions import OperationalError

if TYPE_CHECKING:
    from celery.worker import WorkController

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "reviewer.settings")
logger = logging.getLogger(__name__)
MAIN_QUEUE = "celery"
MODELS_QUEUE = "models"  # with a pool of its own, so that a long run never delays a clinician's work

_own = threading.local()


class OwnQueue(AMQP):
    """Celery keeps the choice of queue on the app, which the workers of one process share. After losing the
    broker, all of them would come back on the queue that was chosen last."""

    def TaskConsumer(self, channel: Any, queues: Any = None, accept: Any = None, **options: Any) -> Any:
        if queue := getattr(_own, "queue", None):
            queues = [self.queues[queue]]
        return super().TaskConsumer(channel, queues, accept, **options)


def consume(worker: "WorkController", queue: str) -> None:
    """Run a worker in this thread, on this queue for good."""
    _own.queue = queue
    worker.start()


app = Celery("consilium", amqp=OwnQueue)
app.conf.update(
    broker_url=settings.REDIS_URL or "memory://localhost/",
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    beat_schedule={
        "sweep": {"task": "sweep", "schedule": settings.SWEEP_SECONDS, "options": {"expires": 600}},
        "pack_runs": {"task": "pack_runs", "schedule": settings.SWEEP_SECONDS, "options": {"expires": 600}},
    },
)
if settings.REDIS_URL:
    # Without time-outs, a Redis that hangs would hang every submission, and a worker would never notice.
    app.conf.broker_transport_options = {"socket_connect_timeout": 1, "socket_timeout": 3, "max_retries": 0}
    app.conf.worker_prefetch_multiplier = 1  # or one worker would take every shard of a run
else:
    # The memory transport polls, and a limit on prefetch makes it wait between batches.
    app.conf.update(
        broker_transport_options={"polling_interval": 0.02},
        worker_prefetch_multiplier=0,
    )
app.autodiscover_tasks()


def enqueue(task: str, *arguments: object, queue: str = MAIN_QUEUE) -> None:
    """Send a task once the transaction commits. If the broker is down, the next sweep does the work."""

    def send() -> None:
        try:
            app.send_task(task, [str(argument) for argument in arguments], queue=queue, ignore_result=True)
        except OperationalError as error:
            logger.warning("The broker did not take the task %s: %s", task, error)

    transaction.on_commit(send, robust=True)
