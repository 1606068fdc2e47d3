"""The Celery app. The database holds what is to be done; a message only wakes a worker up."""

import logging
import os

from celery import Celery
from django.conf import settings
from django.db import transaction
from kombu.exceptions import OperationalError

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "reviewer.settings")
logger = logging.getLogger(__name__)
MAIN_QUEUE = "celery"
MODELS_QUEUE = "models"  # with a pool of its own, so that a long run never delays a clinician's work

app = Celery("consilium")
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
    },
)
if settings.REDIS_URL:
    app.conf.broker_transport_options = {"socket_connect_timeout": 1, "max_retries": 0}
    app.conf.worker_prefetch_multiplier = 1  # or one worker would take every lane of a run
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
