"""The job that checks an upload, or loads it. A check is the real import, rolled back."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from benchmark import formats
from benchmark.formats.fields import UNSTORABLE
from benchmark.formats.records import Json, Labels
from reviewer.portal.models import Upload
from reviewer.portal.uploads import loader
from reviewer.portal.uploads.reading import read, unchanged
from reviewer.projects import member_import
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.models import Role
from reviewer.work.jobs import JobKind
from reviewer.work.models import Job

KEPT_FOR = timedelta(days=1)


def _load(upload: Upload, file: formats.File) -> loader.Loaded:
    choices, member = upload.choices, upload.member
    if isinstance(file, formats.MembersFile):
        if not member.is_manager:
            raise Refused(_("This file lists people. Only a manager can invite them."))
        invited, known = member_import.invite_from_table(rows=file.rows, by=member)
        return loader.Loaded(member_import.summary(len(invited), known), list(file.notices))
    is_results = isinstance(file, formats.ResultsFile)
    return loader.load(
        file=file,
        run=choices.get("run") or (loader.run_name_from(upload.name) if is_results else ""),
        judge=choices.get("judge", ""),
        audit=choices.get("audit", ""),
        defaults=Labels(**choices.get("labels", {})),
        scoring="" if isinstance(file, formats.GradesFile) else choices.get("scoring", ""),
        takes_offered_rule=True,
        as_rubrics=choices.get("as_rubrics", False),
        by=member,
    )


def _work_on(upload: Upload) -> None:
    found: Json = {}
    for_real = upload.state == Upload.State.LOADING
    try:
        file = read(upload, found)
        with transaction.atomic():
            if not unchanged(upload).select_for_update().exists():
                return
            loaded = _load(upload, file)
            found |= {
                "summary": loaded.summary,
                "notices": loaded.notices,
                "scoring": loaded.scoring,
            }
            if for_real:
                found["previewed"] = upload.found.get("notices", [])
                made = {"run": loaded.run, "audit": loaded.audit}
                found |= {name: str(row.id) for name, row in made.items() if row}
                unchanged(upload).update(state=Upload.State.LOADED, found=found)
                upload.parts.all().delete()
            transaction.set_rollback(not for_real)
        unchanged(upload).update(state=Upload.State.READY, found=found)
    except (Refused, formats.FormatError) as refusal:
        problems = [UNSTORABLE.sub("\ufffd", problem) for problem in refusal.problems]
        unchanged(upload).update(state=Upload.State.REFUSED, found={**found, "problems": problems})
    except NotPermitted:
        upload.delete()


def _run(job: Job) -> timedelta | None:
    """It comes back once more, to delete what nobody confirmed."""
    upload = Upload.objects.select_related("member__project").filter(id=job.subject).first()
    if upload is None:
        return None
    left = upload.sent_at + KEPT_FOR - timezone.now()
    if left <= timedelta() or not upload.member.has(Role.MANAGER, Role.AUDITOR):
        upload.delete()
        return None
    if upload.is_busy:
        _work_on(upload)
    return left


UPLOAD = JobKind("upload", _run)
