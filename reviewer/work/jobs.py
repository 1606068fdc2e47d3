"""Background work. Each unit is a row with a lease, so a lost message or a killed worker costs only time."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db import Error, connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from reviewer.celery import MAIN_QUEUE, enqueue
from reviewer.projects.db.outages import OUTAGES, is_outage
from reviewer.projects.events import afterwards
from reviewer.work.models import Job

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=15)
HEAD_START = timedelta(minutes=1)
MAX_ATTEMPTS = 5
KEPT_FOR = timedelta(days=7)
PATIENCE, PAUSE = 3600, 1.0  # in seconds: how long a result waits for the database, and between tries
stopping = threading.Event()  # set when the process is told to end, so that long jobs hand back their work
KINDS: dict[str, "JobKind"] = {}


@dataclass(frozen=True)
class JobKind:
    """`run` must be safe to repeat. It returns how long to wait before running again, or `None` if done.

    `gave_up` is called once it has failed for good.
    """

    key: str
    run: Callable[[Job], timedelta | None]
    queue: str = MAIN_QUEUE
    gave_up: Callable[[Job], None] = lambda job: None

    def __post_init__(self) -> None:
        KINDS[self.key] = self

    def schedule(self, project: UUID, subject: UUID, occasion: str = "") -> None:
        """Once for each subject and occasion, however often this is called."""
        job, created = Job.objects.get_or_create(
            project_id=project, kind=self.key, subject=subject, occasion=occasion
        )
        if created:
            enqueue("run_job", job.id, queue=self.queue)

    def wake(self, project: UUID, subject: UUID, *, here: bool = False) -> Job:
        """Run it again, after any run that is under way.

        With `here`, the caller does, and holds it if it is free.
        """
        job = self.wake_in(timedelta(), project, subject)
        if not here:
            enqueue("run_job", job.id, queue=self.queue)
        job.holder = None
        return (claim(job.id) if here else None) or job

    def wake_in(self, wait: timedelta, project: UUID, subject: UUID) -> Job:
        """The sweep starts it then."""
        due = {"state": Job.State.DUE, "due_at": timezone.now() + wait, "attempts": 0}
        return Job.objects.update_or_create(
            project_id=project, kind=self.key, subject=subject, occasion="", defaults=due
        )[0]

    def see_through(self, project: UUID, subject: UUID, work: Callable[[], object]) -> None:
        """Inside an action. Do the `work` in this thread, once the action has let go of its locks.

        The job is there in case this process dies first. Both may run at once, so they must be safe together.
        """
        job = self.wake_in(HEAD_START, project, subject)
        afterwards(lambda: finish(job, work))


def finish(job: Job, work: Callable[[], object]) -> None:
    """Do a job's work without claiming it. If it was woken again meanwhile, it stays due."""
    work()
    Job.objects.filter(id=job.id, due_at=job.due_at).update(state=Job.State.DONE)


def claimable() -> QuerySet[Job]:
    now = timezone.now()
    return Job.objects.filter(
        Q(leased_until=None) | Q(leased_until__lt=now), state=Job.State.DUE, due_at__lte=now
    )


def claim(id: UUID) -> Job | None:
    """Of any number who try at once, one gets it."""
    holder = uuid.uuid4()
    claimable().filter(id=id).update(
        holder=holder, leased_until=timezone.now() + LEASE, attempts=F("attempts") + 1
    )
    return Job.objects.filter(id=id, holder=holder).first()


def held(job: Job) -> QuerySet[Job]:
    """Empty once someone else has taken the job over."""
    return Job.objects.filter(id=job.id, holder=job.holder)


def made_progress(job: Job) -> None:
    """Only failures in a row count, or a job that runs for days would not outlast five restarts."""
    if job.attempts > 1:
        held(job).filter(attempts__gt=1).update(attempts=1)
        job.attempts = 1


def patiently(write: Callable[[], object]) -> None:
    """Repeat a write until the database takes it. It must be safe to repeat."""
    deadline, has_warned = time.monotonic() + PATIENCE, False
    while True:
        try:
            write()
            return
        except OUTAGES as error:
            if stopping.is_set() or connection.in_atomic_block or time.monotonic() > deadline:
                raise
            if not has_warned:
                logger.warning("Waiting for the database: %s", error)
            has_warned = True
            connection.close()
            stopping.wait(PAUSE)


@contextmanager
def heartbeat(job: Job) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(LEASE.total_seconds() / 4):
            try:
                held(job).update(leased_until=timezone.now() + LEASE)
            except Error as error:
                logger.warning("The lease of job %s was not renewed: %s", job.id, error)
            finally:
                connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def perform(job: Job) -> None:
    """Run a claimed job. A failure is tried again, later each time, and then left for the operator.

    An outage is no fault of the job's, so it is tried again soon, and for as long as it takes.
    """
    try:
        if job.attempts > MAX_ATTEMPTS:
            raise RuntimeError("Every worker that took this job stopped.")
        with heartbeat(job):
            wait = KINDS[job.kind].run(job)
    except Exception as error:
        logger.exception("The %s job %s failed.", job.kind, job.id)
        name = type(error).__name__
        if is_outage(error):
            _release(
                job, Job.State.DUE, timedelta(minutes=1 if job.attempts > 1 else 0), attempts=1, error=name
            )
            return
        state = Job.State.FAILED if job.attempts >= MAX_ATTEMPTS else Job.State.DUE
        try:
            if state == Job.State.FAILED and held(job).filter(due_at=job.due_at).exists():
                KINDS[job.kind].gave_up(job)
        finally:
            _release(job, state, timedelta(minutes=2**job.attempts), error=name)
    else:
        _release(
            job, Job.State.DONE if wait is None else Job.State.DUE, wait or timedelta(), attempts=0, error=""
        )


def _release(job: Job, state: Job.State, wait: timedelta, **fields: object) -> None:
    free = {"holder": None, "leased_until": None, **fields}

    def write() -> None:
        if not held(job).filter(due_at=job.due_at).update(state=state, due_at=timezone.now() + wait, **free):
            held(job).update(**free)  # it was woken meanwhile, and stays due

    patiently(write)


def run_if_free(id: UUID) -> None:
    while not stopping.is_set() and (job := claim(id)):
        perform(job)


def sweep() -> None:
    for id, kind in claimable().order_by("due_at").values_list("id", "kind")[:1000]:
        enqueue("run_job", id, queue=KINDS[kind].queue)
    Job.objects.filter(state=Job.State.DONE, due_at__lt=timezone.now() - KEPT_FOR).delete()
