"""What the log commits to for each grading and ruling. These hold no text, so a bundle can disclose them."""

from collections.abc import Iterable
from typing import Any

from benchmark.digests import digest
from reviewer.audits.models import Grade, Grading, Ruling


def grading_facts(grading: Grading, grades: Iterable[Grade]) -> dict[str, Any]:
    return {
        "id": str(grading.id),
        "answer": str(grading.answer_id),
        "grader": grading.author.pseudonym,
        "supersedes": grading.supersedes_id and str(grading.supersedes_id),
        "grades": {str(grade.criterion_id): grade.value for grade in grades},
        "failure": grading.failure,
        "imported": grading.imported_by_id is not None,
        "waived": grading.waived,
        "salt": grading.salt,
    }


def of_grading(grading: Grading, grades: Iterable[Grade]) -> str:
    return digest(grading_facts(grading, grades))


def comments(grading: Grading, grades: Iterable[Grade]) -> list[Any]:
    """The rest of a grading, which the log commits to under a salt that is never disclosed."""
    return [grading.comment, sorted([str(g.criterion_id), g.is_flawed, g.comment] for g in grades)]


def ruling_facts(ruling: Ruling) -> dict[str, Any]:
    # Rulings were first sealed without these two, so each is left out where it has no value.
    optional = {"supersedes": ruling.supersedes_id and str(ruling.supersedes_id), "concerns": ruling.concerns}
    return {
        **{name: value for name, value in optional.items() if value is not None},
        "id": str(ruling.id),
        "answer": str(ruling.referral.answer_id),
        "topic": "dispute" if ruling.referral.audit_id else "failure",
        "adjudicator": ruling.author.pseudonym,
        "values": ruling.values,
        "failure": ruling.failure,
        "salt": ruling.salt,
    }
