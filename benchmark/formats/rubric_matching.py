"""Finding a file's criteria in a case's rubric."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from benchmark.formats.records import AnswerRecord


class MismatchError(ValueError):
    """`criterion` is its number in the rubric, or its text, or `None` if the file has too few or too many."""

    def __init__(self, criterion: int | str | None) -> None:
        self.criterion = criterion


def positions(answer: AnswerRecord, rubric: Sequence[str]) -> list[int]:
    """Where each of the answer's criteria is among the rubric's texts, from 0. Raises `MismatchError`."""
    texts, wanted = [text.strip() for text in rubric], [c.text.strip() for c in answer.case.criteria]
    if answer.numbers is None:
        for number, (ours, theirs) in enumerate(zip(texts, wanted, strict=False), 1):
            if ours != theirs:
                raise MismatchError(number)
        if len(texts) != len(wanted):
            raise MismatchError(None)
        return list(range(len(texts)))
    # A spreadsheet changes line ends, so spaces of any kind count alike.
    texts, places, seen = [" ".join(text.split()) for text in texts], defaultdict(list), Counter[str]()
    for place, text in enumerate(texts):
        places[text].append(place)
    found = []
    for number, text in zip(answer.numbers, (" ".join(text.split()) for text in wanted), strict=True):
        if number > len(texts):
            raise MismatchError(None)
        if number and text not in ("", texts[number - 1]):
            raise MismatchError(number)
        if not number and seen[text] >= len(places[text]):
            raise MismatchError(text)
        found.append(number - 1 if number else places[text][seen[text]])
        seen[text] += 1
    return found


def has_whole_rubric(answer: AnswerRecord) -> bool:
    """Whether it says enough of its criteria to be scored without its case."""
    criteria = answer.case.criteria
    return (
        all(criterion.text and criterion.points for criterion in criteria)
        and any(criterion.points > 0 for criterion in criteria)
        and all(number in (0, place) for place, number in enumerate(answer.numbers or (), 1))
    )
