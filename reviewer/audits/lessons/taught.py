"""A grade that taught a judge never counts in an audit of it."""

from collections.abc import Iterable
from uuid import UUID

from reviewer.audits.models import Grading, Lesson
from reviewer.runs.models import Judge


def teaching_gradings(judge_ids: Iterable[UUID | str]) -> set[UUID]:
    """The gradings that taught any of these judges, their earlier versions or a panel's members.

    That is every grading that a lesson read, and not only its examples. Those are chosen for being the
    judge's errors, so the rest are chosen for agreeing with it, and would flatter it.

    It includes whatever else the same clinician has said of the same words, such as a correction.
    """
    taught = taught_words(judge_ids)
    theirs = Grading.objects.filter(author__in={author for _likeness, author in taught})
    rows = theirs.values_list("id", "answer__likeness", "author")
    return {id for id, likeness, author in rows if (likeness, author) in taught}


def taught_words(judge_ids: Iterable[UUID | str]) -> set[tuple[UUID, UUID]]:
    """The same gradings, each as its answer's likeness and its author."""
    judges = Judge.objects.filter(id__in=list(judge_ids)).values_list("id", "panel", "fingerprint")
    may_be_taught = [one for id, panel, fingerprint in judges for one in ([id] if fingerprint else panel)]
    links = Lesson.gradings.through.objects.filter(lesson__judge__in=may_be_taught)
    return set(links.values_list("grading__answer__likeness", "grading__author"))
