"""Reading a stored upload."""

import io
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any, BinaryIO

from django.db.models import QuerySet

from benchmark import formats
from benchmark.formats.fields import broken_character
from benchmark.formats.records import Json
from reviewer.portal.models import Upload, UploadPart
from reviewer.portal.uploads import mappings, previews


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
    with opened(upload) as source:
        reading, survey = mappings.surveyed(source, upload.reading)
        if survey and "reading" not in upload.choices and _recall_mapping(upload, survey):
            reading, survey = mappings.surveyed(source, upload.reading)
        if reading.kind == "logs":
            found["kind"] = "logs"
        if survey:
            found |= {"table": previews.of_table(survey, upload.member), "kind": survey.kind}
        source.seek(0)
        try:
            file = formats.read(source, reading)
        except formats.FormatError as error:
            found |= _questions(error)
            problems = previews.told(error.problems, survey, upload.member, found.get("words"))
            raise formats.FormatError(*problems) from error
    file = replace(file, notices=previews.told(file.notices, survey, upload.member))
    unchanged(upload).update(bytes_read=upload.size)
    # Kept apart, since an import that is refused tells only its own problems.
    found |= previews.of_file(file, upload.member) | {"about_the_file": file.notices}
    return file


def _questions(error: formats.FormatError) -> Json:
    if isinstance(error, formats.WordsUnknown):
        return {"words": {word: its for word, its in error.words.items() if not broken_character(word)}}
    if isinstance(error, formats.ChoiceNeeded):
        return {"values": {error.header: [value for value in error.values if value.isprintable()]}}
    return {}


def _recall_mapping(upload: Upload, survey: formats.Survey) -> bool:
    """Whether there is one. This is done once: the upload then has its headers' key, and a reading."""
    recalled = mappings.recalled(upload.project_id, survey)
    choices = {
        **upload.choices,
        "headers": mappings.key_of(survey.headers),
        "reading": asdict(recalled) if recalled else {},
        "is_recalled": recalled is not None,
    }
    if unchanged(upload).update(choices=choices):
        upload.choices = choices
    return recalled is not None
