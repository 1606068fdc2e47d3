"""The job that checks an upload, or loads it."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from benchmark import formats
from benchmark.formats.fields import UNSTORABLE
from benchmark.formats.records import Json, Labels
from reviewer.portal.models import Upload
from reviewer.portal.uploads import loader
from reviewer.portal.uploads.reading import read, unchanged
from reviewer.projects import member_import
from reviewer.projects.db.bulk import batches
from reviewer.projects.db.snapshot import one_moment
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.long_actions import give_way
from reviewer.projects.models import Role
from reviewer.work.jobs import JobKind
from reviewer.work.models import Job

KEPT_FOR = timedelta(days=1)
PARTS_A_TURN = 8


def _choices(upload: Upload, file: formats.File) -> dict[str, Any]:
    choices, is_results = upload.choices, isinstance(file, formats.ResultsFile)
    return {
        "run": choices.get("run") or (loader.run_name_from(upload.name) if is_results else ""),
        "judge": choices.get("judge", ""),
        "audit": choices.get("audit", ""),
        "defaults": Labels(**choices.get("labels", {})),
        "scoring": "" if isinstance(file, formats.GradesFile) else choices.get("scoring", ""),
        "takes_offered_rule": True,
        "as_rubrics": choices.get("as_rubrics", False),
    }


def _told(loaded: loader.Loaded) -> Json:
    return {"summary": loaded.summary, "notices": loaded.notices, "scoring": loaded.scoring}


def _check(upload: Upload, file: formats.File) -> loader.Loaded:
    if not isinstance(file, formats.MembersFile):
        return loader.check(file=file, by=upload.member, **_choices(upload, file))
    if not upload.member.is_manager:
        raise Refused(_("This file lists people. Only a manager can invite them."))
    with one_moment():
        invited = len(member_import.invitees(file.rows, upload.member))
    return loader.Loaded(member_import.summary(invited, len(file.rows) - invited), list(file.notices))


def _load(upload: Upload, file: formats.File, found: Json) -> None:
    def once(store: Callable[[], loader.Loaded]) -> None:
        """In one transaction with the upload's own row."""
        if not unchanged(upload).select_for_update().exists():
            return
        loaded = store()
        made = {name: str(row.id) for name, row in (("run", loaded.run), ("audit", loaded.audit)) if row}
        outcome = {**found, **_told(loaded), **made, "previewed": upload.found.get("notices", [])}
        unchanged(upload).update(state=Upload.State.LOADED, found=outcome)

    if unchanged(upload).exists():
        loader.load_within(once, file=file, by=upload.member, **_choices(upload, file))


def delete_file(upload: Upload) -> None:
    """Some parts at a time, since SQLite overwrites what it deletes."""
    ids = list(upload.parts.values_list("id", flat=True))
    for turn, some in enumerate(batches(ids, PARTS_A_TURN)):
        if turn:
            give_way()
        upload.parts.filter(id__in=some).delete()


def _work_on(upload: Upload) -> None:
    found: Json = {}
    try:
        file = read(upload, found)
        if upload.state == Upload.State.LOADING:
            _load(upload, file, found)
        elif unchanged(upload).exists():
            found |= _told(_check(upload, file))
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
    if Upload.objects.filter(id=upload.id, state=Upload.State.LOADED).exists():
        delete_file(upload)
    return left


UPLOAD = JobKind("upload", _run)
