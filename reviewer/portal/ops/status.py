"""The state of background work, and trying a failed job again."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.db.models import Count, Min, Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.celery import MAIN_QUEUE, MODELS_QUEUE, enqueue
from reviewer.portal.models import Process
from reviewer.portal.ops import presence
from reviewer.projects.events import EventType, action
from reviewer.projects.models import User
from reviewer.projects.permissions import require_admin
from reviewer.work import jobs
from reviewer.work.models import Job

RETRIED = EventType("job.retried", gettext_lazy("Failed background work was tried again"))
LABELS = {
    MAIN_QUEUE: gettext_lazy("Handing out work, files and e-mail"),
    MODELS_QUEUE: gettext_lazy("Model calls"),
}


@dataclass(frozen=True)
class Queue:
    label: str
    threads: int
    messages: int | None
    waiting: int
    running: int
    later: int
    oldest: datetime | None


def messages() -> dict[str, int] | None:
    """How many wait in Redis, or `None` if it does not answer. The embedded broker has nothing to ask."""
    if not settings.REDIS_URL:
        return {}
    import redis  # 7 MiB that the embedded server never needs

    url = settings.REDIS_URL.replace("redis+socket://", "unix://", 1).replace("virtual_host=", "db=")
    try:
        with redis.Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1) as client:
            return {queue: int(str(client.llen(queue))) for queue in LABELS}
    except redis.RedisError:
        return None


def _queue_of(kind: str) -> str:
    return jobs.KINDS[kind].queue if kind in jobs.KINDS else MAIN_QUEUE


def queues(in_broker: dict[str, int] | None) -> list[Queue]:
    now = timezone.now()
    is_held = Q(leased_until__gte=now)
    is_waiting = ~is_held & Q(due_at__lte=now)
    by_kind = list(
        Job.objects.filter(state=Job.State.DUE)
        .values("kind")
        .annotate(
            all=Count("id"),
            running=Count("id", filter=is_held),
            waiting=Count("id", filter=is_waiting),
            oldest=Min("due_at", filter=is_waiting),
        )
    )
    threads = list(presence.running().values_list("threads", flat=True))
    found = []
    for name, label in LABELS.items():
        rows = [row for row in by_kind if _queue_of(row["kind"]) == name]
        waiting, running = sum(row["waiting"] for row in rows), sum(row["running"] for row in rows)
        found.append(
            Queue(
                label=str(label),
                threads=sum(each.get(name, 0) for each in threads),
                messages=(in_broker or {}).get(name),
                waiting=waiting,
                running=running,
                later=sum(row["all"] for row in rows) - waiting - running,
                oldest=min((row["oldest"] for row in rows if row["oldest"]), default=None),
            )
        )
    return found


def troubles(*, broker_answers: bool) -> dict[str, str]:
    """What keeps background work from being done: a word for monitors, and what to do for people."""
    alive, unserved, found = list(presence.running()), presence.unserved_queues(), {}
    if MAIN_QUEUE in unserved:
        found["no_worker"] = _("No worker is running. Start one with “consilium worker”.")
    elif unserved:
        found["no_lanes"] = _("No worker takes model calls. Start one with “--lanes” above 0.")
    if not any(process.role == Process.Role.BEAT for process in alive):
        found["no_beat"] = _(
            "No scheduler is running, so overdue work is never passed on. Start “consilium beat”."
        )
    if not broker_answers:
        found["no_broker"] = _("Redis does not answer. Work waits, and resumes by itself when Redis is back.")
    if not found and presence.sweep_is_overdue():
        found["sweep_overdue"] = _(
            "The regular sweep is late. The workers are stuck, or have too much to do."
        )
    if len({process.key_mark for process in alive}) > 1:
        found["keys_differ"] = _("The processes do not all have the same CONSILIUM_SECRET_KEY.")
    if len({process.version for process in alive}) > 1:
        found["versions_differ"] = _("The processes are not all of one version. Restart the older ones.")
    return found


@action
def retry(*, job: UUID | None, by: User) -> int:
    """One job, or with `None` all that were given up. Returns how many; one under way is left alone."""
    require_admin(by)
    now = timezone.now()
    chosen = Job.objects.filter(id=job) if job else Job.objects.filter(state=Job.State.FAILED)
    idle = chosen.exclude(error="").exclude(state=Job.State.DONE).exclude(leased_until__gte=now)
    found = list(idle.select_for_update().order_by("id"))
    for each in found:
        Job.objects.filter(id=each.id).update(state=Job.State.DUE, due_at=now, attempts=0, error="")
        RETRIED.log(by, each.id, kind=each.kind)
        enqueue("run_job", each.id, queue=_queue_of(each.kind))
    return len(found)
