"""What an upload's sender does. None of it changes the project, so only the import itself is logged."""

from functools import partial
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils.translation import gettext as _

from benchmark import formats
from benchmark.formats.records import Json
from reviewer.portal.models import Upload, UploadPart
from reviewer.portal.uploads import job as upload_job
from reviewer.portal.uploads import mappings
from reviewer.portal.uploads.reading import opened
from reviewer.projects import member_import
from reviewer.projects.errors import Refused
from reviewer.projects.long_actions import give_way
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import require
from reviewer.work import jobs
from reviewer.work.models import Job

PART = 4 * 1024**2
AT_ONCE = 1024**2  # anything larger goes to a worker


def receive(*, file: "UploadedFile[Any]", choices: Json, by: Member) -> Upload:
    require(by, Role.MANAGER, Role.AUDITOR)
    name = "".join(filter(str.isprintable, str(file.name)))[-200:]
    with transaction.atomic():
        upload = Upload.objects.create(
            project_id=by.project_id, member=by, name=name, size=file.size or 0, choices=choices
        )
        # Should this process die before the last part, the job deletes the others.
        upload_job.UPLOAD.wake_in(upload_job.KEPT_FOR, by.project_id, upload.id)
    try:
        _store_parts(upload, file)
    except BaseException:
        upload.delete()
        raise
    _finish(_wake(upload))
    return upload


def _store_parts(upload: Upload, file: "UploadedFile[Any]") -> None:
    """Each in a transaction of its own, or a large file would keep clinicians waiting."""
    file.seek(0)
    for number, data in enumerate(iter(partial(file.read, PART), b""), 1):
        UploadPart.objects.create(upload=upload, data=data)
        if number % upload_job.PARTS_A_TURN == 0:
            give_way()


def _wake(upload: Upload) -> Job:
    return upload_job.UPLOAD.wake(upload.project_id, upload.id, here=upload.size <= AT_ONCE)


def _finish(job: Job) -> None:
    if job.holder:
        jobs.perform(job)


def choose(*, upload: Upload, choices: Json, load: bool) -> None:
    """Check it again under these choices, or `load` it. What is read in a new way is always shown first."""
    is_seen = upload.state == Upload.State.READY and formats.Reading(**choices["reading"]) == upload.reading
    state = Upload.State.LOADING if load and is_seen else Upload.State.CHECKING
    with transaction.atomic():
        if not Upload.objects.filter(
            id=upload.id, state__in=[Upload.State.READY, Upload.State.REFUSED]
        ).update(state=state, choices=choices, bytes_read=0):
            return
        if state == Upload.State.LOADING:
            _remember_mapping(upload)
        job = _wake(upload)
    _finish(job)


def invite(*, upload: Upload, by: Member) -> tuple[list[tuple[Member, str]], int]:
    """Never in a worker, since the links are shown once and are not stored."""
    with opened(upload) as source:
        file = formats.read(source, upload.reading)
    if not isinstance(file, formats.MembersFile):
        raise Refused(_("This file lists no people."))
    made = member_import.invite_from_table(rows=file.rows, by=by)
    _remember_mapping(upload)
    upload.delete()
    return made


def _remember_mapping(upload: Upload) -> None:
    if "headers" in upload.choices:
        mappings.remember(upload.project_id, upload.choices["headers"], upload.reading)


def has_failed(upload: Upload) -> bool:
    return Job.objects.filter(subject=upload.id).exclude(error="").exists()
