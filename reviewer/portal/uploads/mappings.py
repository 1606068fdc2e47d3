"""What was said of a table's columns and words, kept for the project's next file with the same headers."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from benchmark import formats
from benchmark.digests import digest
from benchmark.formats.containers import Source
from benchmark.formats.records import Json
from benchmark.formats.tabular.tables import plain
from reviewer.portal.models import ColumnMapping

# Which chatbot to load, and whether hidden rows count, are about one file, and are asked each time.
_ABOUT_THE_LAYOUT = ("columns", "column_for_each", "header_row", "meanings", "points", "last_turn_is_answer")


def key_of(headers: Sequence[str]) -> str:
    """The same for the same headers, in any order and case."""
    return digest(sorted(plain(header) for header in headers if header))


def surveyed(source: Source, reading: formats.Reading) -> tuple[formats.Reading, formats.Survey | None]:
    """As the import page sees a file. The reading is for logs if the file looks like them."""
    if not (reading.kind or reading.last_turn_is_answer) and formats.holds_logs(source, reading):
        reading = replace(reading, kind="logs")
    return reading, formats.survey(source, reading)


def is_a_mapping(reading: formats.Reading) -> bool:
    return any(getattr(reading, name) != getattr(formats.Reading(), name) for name in _ABOUT_THE_LAYOUT)


def remember(project: UUID, key: str, reading: formats.Reading) -> None:
    """A file that was read with nothing said ends what was remembered."""
    if not is_a_mapping(reading):
        ColumnMapping.objects.filter(project=project, headers=key).delete()
        return
    kept = {name: getattr(reading, name) for name in (*_ABOUT_THE_LAYOUT, "kind", "sheet", "encoding")}
    ColumnMapping.objects.update_or_create(project_id=project, headers=key, defaults={"reading": kept})


def recalled(project: UUID, survey: formats.Survey) -> formats.Reading | None:
    """`survey` is of the file with nothing said about it."""
    found = ColumnMapping.objects.filter(project=project, headers=key_of(survey.headers)).first()
    if found is None:
        return None
    reading = formats.Reading(**found.reading)
    # The same header may stand in another row this time.
    named = {plain(header) for header in reading.columns.values() if header}
    if reading.header_row and named and named <= set(map(plain, survey.headers)):
        reading = replace(reading, header_row=None)
    return reading if reading.sheet in survey.sheets else replace(reading, sheet="")


def forget_names(project: UUID) -> None:
    """For an erasure. A speaker's label or a clinician's column may be someone's name."""

    def has_names(reading: Json) -> bool:
        return bool(reading["meanings"] or reading["column_for_each"])

    mappings = ColumnMapping.objects.filter(project=project)
    mappings.filter(id__in=[mapping.id for mapping in mappings if has_names(mapping.reading)]).delete()
