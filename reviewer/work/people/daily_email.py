"""The daily e-mail. It holds counts and a link, and never anything about a case."""

from collections import Counter

from django.conf import settings
from django.core.mail import send_mail
from django.utils import timezone
from django.utils.translation import gettext as _

from reviewer.projects.models import Member, Project
from reviewer.projects.web.pages import url
from reviewer.work.assignments import clinician_actions, manager_actions
from reviewer.work.jobs import JobKind
from reviewer.work.kinds import KINDS
from reviewer.work.models import Job


def _lines(member: Member) -> list[str]:
    queue = list(clinician_actions.queue(member).filter(is_suspended=False))
    lines = [
        f"- {KINDS[kind].label}: {count}" for kind, count in Counter(held.kind for held in queue).items()
    ]
    if due := sum(held.reminded_at is not None for held in queue):
        lines.append(_("- Due within a day, after which it goes to a colleague: %(n)d") % {"n": due})
    if concerns := manager_actions.open_concerns(member).count():
        lines.append(_("- Problems that clinicians reported: %(n)d") % {"n": concerns})
    return lines


def _send(job: Job) -> None:
    member = Member.objects.select_related("project").get(id=job.subject)
    if member.status != Member.Status.ACTIVE or not member.wants_digest or not (lines := _lines(member)):
        return
    subject = _("%(project)s: work is waiting for you") % {"project": " ".join(member.project.name.split())}
    stop = _("To stop this e-mail: %(link)s") % {"link": settings.PUBLIC_URL + url(member, "profile")}
    send_mail(
        subject,
        "\n".join([*lines, "", settings.PUBLIC_URL + url(member, "home"), "", stop]),
        None,
        [member.email],
    )


DIGEST = JobKind("digest", _send)


def schedule(project: Project) -> None:
    if not settings.SENDS_EMAIL:
        return
    today = timezone.now().date().isoformat()
    done = Job.objects.filter(kind=DIGEST.key, occasion=today).values("subject")
    members = Member.objects.filter(
        project=project, status=Member.Status.ACTIVE, wants_digest=True, user__isnull=False
    )
    for member in members.exclude(id__in=done).values_list("id", flat=True):
        DIGEST.schedule(project.id, member, today)
