"""Files that wait to be loaded. Any of them may hold a case that is erased, so they all go with it."""

from collections import Counter

from django.utils.translation import gettext as _

from reviewer.portal.models import Upload
from reviewer.projects.models import Member, Notice, Project


def _waiting(project: Project) -> Counter[Member]:
    uploads = Upload.objects.filter(project=project).exclude(state=Upload.State.LOADED)
    return Counter(upload.member for upload in uploads.select_related("member__user").defer("found"))


def senders(project: Project) -> str:
    """Whose files would go, and how many. Not their names, which can give a model away."""
    return ", ".join(sorted(f"{member.name} ({count})" for member, count in _waiting(project).items()))


def discard_all(project: Project) -> None:
    """Inside an action. Each sender is told."""
    text = _(
        "A case's text was erased in “%(project)s”. Any file could hold it, so files that you had sent and"
        " not yet loaded were discarded: %(n)d. Send them again, without that case."
    )
    Notice.objects.bulk_create(
        Notice(user=member.user, text=text % {"project": project.name, "n": count})
        for member, count in _waiting(project).items()
        if member.user
    )
    Upload.objects.filter(project=project).delete()
