"""Which graded answers a judge is shown as examples of one criterion."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from benchmark.scores.guidance import Example

# Every example is paid for again in every call on its criterion.
MOST_NEW, MOST_IN_ALL = 4, 6
LONGEST = 12_000  # characters. A longer one is passed over, since a cut could take out what was graded.


@dataclass(frozen=True)
class Candidate:
    example: Example
    case: Hashable
    is_error: bool  # the judge said the opposite


def settled_grade(grades: Sequence[bool], ruling: bool | None = None) -> bool | None:
    """An adjudicator's, or else the one that every clinician gave. A split teaches nothing."""
    if ruling is not None:
        return ruling
    return grades[0] if len(set(grades)) == 1 else None


def choose(candidates: Sequence[Candidate]) -> list[int]:
    """The places of the examples. There are none unless the judge got one wrong.

    They are its errors, from as many cases as can be, and the shortest first. If those all have one grade, an
    answer with the other joins them, or the judge would learn only to change its answer.
    """
    fitting = [i for i, one in enumerate(candidates) if one.example.length <= LONGEST]
    chosen: list[int] = []

    def take_one(places: Sequence[int]) -> None:
        cases = {candidates[i].case for i in chosen}
        words = {candidates[i].example.answer.strip() for i in chosen}
        fresh = [i for i in places if candidates[i].example.answer.strip() not in words]
        if fresh and len(chosen) < MOST_NEW:
            chosen.append(
                min(fresh, key=lambda i: (candidates[i].case in cases, candidates[i].example.length))
            )

    errors = [i for i in fitting if candidates[i].is_error]
    grades_missed = {candidates[i].example.met for i in errors}
    for grade in sorted(grades_missed):
        take_one([i for i in errors if candidates[i].example.met == grade])
    if len(grades_missed) == 1:
        take_one([i for i in fitting if candidates[i].example.met not in grades_missed])
    for _ in range(MOST_NEW):
        take_one(errors)
    return chosen
