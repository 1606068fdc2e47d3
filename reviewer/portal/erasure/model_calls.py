"""An erasure waits for model calls, since a reply that was stored after it could bring the text back."""

from django.utils import timezone
from django.utils.translation import gettext as _

from reviewer.projects.errors import Refused
from reviewer.projects.models import Project
from reviewer.runs.execution.worker import SHARD
from reviewer.runs.models import Operation, Shard
from reviewer.work import jobs
from reviewer.work.models import Job


def require_no_calls(project: Project) -> list[Operation]:
    """Inside an action, with the project locked. Returns those that it paused, to be logged if the log stays.

    A command that is killed leaves its operation marked as running. Only its leases tell that it has gone.
    Such an operation is paused here, so that it makes no call even if the command was only between jobs.
    """
    running = Operation.objects.filter(project=project, state=Operation.State.RUNNING)
    if running.filter(is_attended=False).exists():
        raise Refused(_("A model is being called for this project. Wait for that to finish, or pause it."))
    of_commands = list(running.select_for_update(no_key=True).order_by("id"))
    if Job.objects.filter(project=project, kind=SHARD.key, leased_until__gt=timezone.now()).exists():
        if not of_commands:
            raise Refused(_("A model's last replies are still being stored. Try again in a minute."))
        message = _(
            "A command is calling a model for this project. Wait for it to finish, or stop it. If it has just"
            " been killed, try again in %(n)d seconds."
        )
        raise Refused(message % {"n": jobs.LEASE.total_seconds()})
    for operation in of_commands:
        operation.state = Operation.State.PAUSED
        operation.note = _("It was paused for an erasure, when its command was making no calls.")
        operation.save(update_fields=["state", "note"])
    return of_commands


def require_no_batches(project: Project) -> None:
    """A provider goes on with a batch after a pause, and its replies are stored whenever they are fetched."""
    if Shard.objects.filter(project=project).exclude(batch="").exists():
        raise Refused(
            _(
                "A batch of model calls is still with the provider, and its replies may quote this case."
                " Let it finish, resuming it if need be, or cancel or abandon it."
            )
        )
