"""Telling submitted work that stands from work that a correction has replaced."""

from django.db.models import Model, Q


def uncorrected(model: type[Model], path: str = "id") -> Q:
    """For a query of many rows. `path` leads from them to the submission.

    `successor=None` means the same. But where corrections are rare, SQLite takes their index for useless,
    and reads the whole table again for every row.
    """
    corrections = model._base_manager.filter(supersedes__isnull=False)
    return ~Q((f"{path}__in", corrections.values("supersedes")))
