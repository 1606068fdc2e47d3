"""Reading a stored upload."""

import io
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

from django.db.models import QuerySet

from benchmark import formats
from benchmark.formats.records import Json
from reviewer.portal.models import Upload, UploadPart
from reviewer.portal.uploads import previews


class _Watched(io.FileIO):
    """Records how far it has been read, about once a second."""

    upload: Upload
    told_at = 0.0

    def readinto(self, buffer: Any) -> int:
        if time.monotonic() - self.told_at > 1:
            self.told_at = time.monotonic()
            unchanged(self.upload).update(bytes_read=self.tell())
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


def unchanged(upload: Upload) -> QuerySet[Upload]:
    """Empty if its sender has since chosen otherwise, or another worker has finished it."""
    return Upload.objects.filter(id=upload.id, state=upload.state, choices=upload.choices)


def read(upload: Upload, found: Json) -> formats.File:
    """What its sender is to be shown goes into `found`, even if the file is then refused."""
    member = upload.member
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
    unchanged(upload).update(bytes_read=upload.size)
    found |= previews.of_file(file, member)
    return file
