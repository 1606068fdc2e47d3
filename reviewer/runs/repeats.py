"""Answers that repeat each other: the same words, to the same conversation, on the same kind of rubric.

What was found of one holds of the others, so nobody is asked twice. A criterion belongs to one version of a
conversation and has one wording, so a verdict or grade on it needs no further check of the rubric.
"""

from collections import defaultdict
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from reviewer.runs.models import Answer

SAME = ("likeness", "case_version", "script")  # the fields in which two such answers agree


def with_repeats(answers: QuerySet[Answer]) -> QuerySet[Answer]:
    """These, and every answer in any run that may repeat one. `repeats_of` says exactly which do."""
    return Answer.objects.filter(case__in=answers.values("case"), likeness__in=answers.values("likeness"))


def repeats_of(found: QuerySet[Any], path: str, answers: QuerySet[Answer]) -> dict[UUID, list[UUID]]:
    """For the answer that each of the `found` rows is about, those of `answers` that are it or repeat it.

    `path` leads from a row to its answer.
    """
    about = found.values_list(path, *(f"{path}__{name}" for name in SAME)).order_by().distinct()
    if not (sources := {id: tuple(words) for id, *words in about}):
        return {}
    alike = defaultdict(list)
    near = answers.filter(likeness__in=found.values(f"{path}__likeness")).order_by("number")
    for id, *words in near.values_list("id", *SAME):
        alike[tuple(words)].append(id)
    return {source: alike[words] for source, words in sources.items()}
