"""The job that checks an upload, or loads it. A check is the real import, rolled back."""

import io
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from typing import Any, BinaryIO

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from benchmark import formats
from benchmark.formats.fields import UNSTORABLE
from benchmark.formats.records import Json, Labels
from reviewer.portal.models import Upload, UploadPart
from reviewer.portal.uploads import loader, previews
from reviewer.projects import member_import
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.models import Member, Role
from reviewer.work.jobs import JobKind
from reviewer.work.models import Job

KEPT_FOR = timedelta(days=1)


class _Watched(io.FileIO):
    """Records how far it has been read, about once a second."""

    upload: Upload
    told_at = 0.0

    def readinto(self, buffer: Any) -> int:
        if time.monotonic() - self.told_at > 1:
            self.told_at = time.monotonic()
            _unchanged(self.upload).update(bytes_read=self.tell())
        return super().readinto(buffer)


@contextmanager
def opened(upload: Upload) -> Iterator[BinaryIO]:
    with tempfile.TemporaryFile() as copy:
        for id in list(upload.parts.order_by("id").values_list("id", flat=True)):
            copy.write(b"".join(UploadPart.objects.filter(id=id).values_list("data", flat=True)))
        copy.seek(0)
        watched = _Watched(copy.fileno(), closefd=False)
        watched.upload, watched.told_at = upload, time.monotonic()
        yield io.BufferedReader(watched)


def _unchanged(upload: Upload) -> QuerySet[Upload]:
    """Empty if its sender has since chosen otherwise, or another worker has finished it."""
    return Upload.objects.filter(id=upload.id, state=upload.state, choices=upload.choices)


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


def _read(upload: Upload, member: Member, found: Json) -> formats.File:
    with opened(upload) as source:
        reading = upload.reading
        if not (reading.kind or reading.last_turn_is_answer) and formats.holds_logs(source, reading):
            reading = replace(reading, kind="logs")
        if reading.kind == "logs":
            found["kind"] = "logs"
        if survey := formats.survey(source, reading):
            found |= {"table": previews.of_table(survey, member), "kind": survey.kind}
        source.seek(0)
        file = formats.read(source, reading)
    _unchanged(upload).update(bytes_read=upload.size)
    found |= previews.of_file(file, member)
    return file


def _work_on(upload: Upload) -> None:
    found: Json = {}
    for_real = upload.state == Upload.State.LOADING
    try:
        file = _read(upload, upload.member, found)
        with transaction.atomic():
            if not _unchanged(upload).select_for_update().exists():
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
                _unchanged(upload).update(state=Upload.State.LOADED, found=found)
                upload.parts.all().delete()
            transaction.set_rollback(not for_real)
        _unchanged(upload).update(state=Upload.State.READY, found=found)
    except (Refused, formats.FormatError) as refusal:
        problems = [UNSTORABLE.sub("\ufffd", problem) for problem in refusal.problems]
        _unchanged(upload).update(state=Upload.State.REFUSED, found={**found, "problems": problems})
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
