"""What an archive holds, worked out from the models, so that a new app needs no code here.

A model with a `project` is archived unless it sets `is_archived = False`. Columns go by name, and one that
an older archive lacks takes its field's default. So a field added after a release must have a default, and
renaming or removing one needs a new `VERSION`, with code that reads the old name.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db import models

from reviewer.projects.db import table_order
from reviewer.projects.models import ChainHead, Link, Member, Notice, Project, User
from reviewer.runs.models import Endpoint, Operation
from reviewer.work.models import Job

FORMAT = "consilium-archive"
VERSION = 1
MANIFEST = "manifest.json"

MAX_BYTES = 2 * 1024**3
MAX_UNPACKED = 20 * 1024**3
MAX_ROW = 256 * 1024**2  # a stratum's row holds every answer that it could have drawn
MAX_MANIFEST = 1024**2

# These belong to the site, or are made again. The chain's head and endpoints' addresses are in the manifest.
LEFT_OUT = (User, Notice, Link, Endpoint, ChainHead, Job)
# The only columns that point out of the project. An account is never written, and an endpoint is looked up.
ACCOUNT = Member._meta.get_field("user")
ENDPOINT = Operation._meta.get_field("endpoint")


@dataclass(frozen=True)
class Table:
    """`owner` is the lookup from a row to its project."""

    model: type[models.Model]
    owner: str

    @property
    def name(self) -> str:
        return self.model._meta.label_lower

    @property
    def path(self) -> str:
        return f"tables/{self.name}.jsonl"

    @property
    def fields(self) -> "list[models.Field[Any, Any]]":
        """Without a serial id, which the other site may have used. Such rows keep their order."""
        concrete = self.model._meta.concrete_fields
        return [f for f in concrete if not isinstance(f, models.AutoField) and f is not ACCOUNT]

    @property
    def has_ids(self) -> bool:
        return self.model._meta.pk in self.fields

    def rows(self, project: UUID) -> "models.QuerySet[Any]":
        return self.model._base_manager.filter(**{self.owner: project}).order_by("pk")


def is_left_out(model: type[models.Model]) -> bool:
    return model in LEFT_OUT or not getattr(model, "is_archived", True)


def tables() -> list[Table]:
    found = [Table(Project, "id")]
    for model in apps.get_models():
        owned = any(f.name == "project" and f.related_model is Project for f in model._meta.concrete_fields)
        if owned and not is_left_out(model):
            found.append(Table(model, "project"))
            for link in model._meta.local_many_to_many:
                if (through := link.remote_field.through) and through._meta.auto_created:
                    found.append(Table(through, f"{link.m2m_field_name()}__project"))
    return found


def in_groups(unordered: Iterable[Table]) -> list[list[Table]]:
    """In the order in which they can be loaded, as `table_order.in_groups` gives it."""
    by_model = {table.model: table for table in unordered}
    return [[by_model[model] for model in group] for group in table_order.in_groups(by_model)]
