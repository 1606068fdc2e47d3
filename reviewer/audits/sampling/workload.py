"""How many gradings a draw of each size would ask of clinicians, beyond those that are kept."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from uuid import UUID

from django.utils.translation import gettext as _

from benchmark.audits import sample_size, sampling
from benchmark.audits.design import Design, Row, is_unchanged
from reviewer.audits.models import Selection
from reviewer.audits.sampling.kept_grades import KeptGrades
from reviewer.projects.errors import Refused

MOST_MINUTES = 600_000


class TooFewMinutes(Refused):
    pass


class Workload:
    """`rows` are each of the `strata`'s, in drawing order."""

    def __init__(
        self, design: Design, strata: Sequence[sampling.Stratum], rows: Sequence[Sequence[Row]]
    ) -> None:
        self.design, self.strata, self.rows = design, strata, rows
        self.smallest, self.largest = sample_size.smallest_draw(strata), sample_size.drawable_in(strata)
        self._kept = KeptGrades(list(map(UUID, design.runs)), design.judges)

    def gradings(self, size: int) -> int:
        counts = sampling.allocate(self.strata, size, self.design.allocation)
        drawn = [
            (row, self.design.graders_for(position, count))
            for rows, count in zip(self.rows, counts, strict=True)
            for position, row in enumerate(rows[:count], 1)
        ]
        self._kept.start_again()
        self._kept.share_out([UUID(answer["id"]) for row, _wanted in drawn for answer in row["answers"]])
        return sum(self._asked(row, wanted) for row, wanted in drawn)

    def _asked(self, row: Row, wanted: int) -> int:
        """The author of half a pair is asked for the other half, as `slots` does."""
        answers = row["answers"][: 1 if is_unchanged(row) else None]
        selections = (Selection(answer_id=UUID(one["id"]), rubric_id=UUID(row["rubric"])) for one in answers)
        authors = [set(self._kept.of(selection)) for selection in selections]
        whole = len(set.intersection(*authors))
        open_turns, halves = max(0, wanted - whole), len(set.union(*authors)) - whole
        return len(answers) * open_turns - min(open_turns, halves)

    def size_for(self, minutes: float, minutes_each: float) -> int | None:
        """The largest draw that fits, or `None` if not even the smallest does.

        It goes by which answers have grades, and never by what those say.
        """
        sizes, room = range(self.smallest, self.largest + 1), math.floor(minutes / minutes_each + 1e-9)
        fitting = bisect_right(sizes, room, key=self.gradings)
        return sizes[fitting - 1] if fitting else None


def check_minutes(minutes: float) -> None:
    if not 0 <= minutes <= MOST_MINUTES:
        raise Refused(_("Give the clinicians' minutes as a number from 0 to 600,000."))


def size_within(workload: Workload, minutes: float, minutes_each: float) -> int:
    check_minutes(minutes)
    if (size := workload.size_for(minutes, minutes_each)) is None:
        message = _(
            "%(minutes)g minutes are too few. The smallest draw takes about %(needed)d, at %(each).1f an"
            " answer."
        )
        needed = math.ceil(workload.gradings(workload.smallest) * minutes_each)
        raise TooFewMinutes(message % {"minutes": minutes, "needed": needed, "each": minutes_each})
    return size
