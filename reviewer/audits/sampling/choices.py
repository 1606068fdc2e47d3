"""What an auditor may decide about a draw. The page, the command and the API take their defaults here."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from django.utils.translation import gettext as _

from benchmark.audits.sampling import Allocation
from benchmark.stats.ceiling import MARGIN
from reviewer.projects.errors import Refused
from reviewer.runs.models import Run

GRADERS = (2, 3)
MAX_MARGIN = 0.5
MAX_SEED = 200
MAX_DECISION_POINTS = 20


@dataclass(frozen=True)
class Choices:
    """What an auditor may decide, beyond the run, its judges and the size.

    `double` is the share of answers that go to `graders` clinicians each. The auditor's own `rules` come
    before the strata that `split` makes. With neither, the default strata apply. Pairs whose answers have the
    same words are left out of the draw, unless it `draws_unchanged`, which each run's own score needs.
    """

    baseline: Run | None = None
    seed: str = ""
    allocation: Allocation = Allocation.REVIEW
    double: Fraction = Fraction(0)
    graders: int = 2
    rules: Sequence[str] = ()
    split: Sequence[str] = ()
    margin: float = MARGIN
    confirmatory: Sequence[str] = ()
    decision_points: int = 1
    is_sample: bool = True
    draws_unchanged: bool = False

    def check_limits(self) -> None:
        if not (0 <= self.double <= 1 and self.graders in GRADERS):
            raise Refused(
                _("The share that several clinicians grade is between 0 and 1, and they are 2 or 3.")
            )
        if not (0 < self.margin <= MAX_MARGIN and 1 <= self.decision_points <= MAX_DECISION_POINTS):
            message = _(
                "The margin by which the judge's agreement may fall short is above 0 and at most %(margin)s."
                " The number of times that you will decide (decision points) is from 1 to %(n)d."
            )
            raise Refused(message % {"margin": MAX_MARGIN, "n": MAX_DECISION_POINTS})
        if len(self.seed) > MAX_SEED or not self.seed.isprintable():
            raise Refused(
                _("A seed is one line of at most %(limit)d visible characters.") % {"limit": MAX_SEED}
            )


DEFAULTS = Choices()


def exact_share(share: float) -> Fraction:
    """The decimal that was typed: 0.1 is a tenth, and not the nearest binary number."""
    return Fraction(str(round(share, 12)))
