"""What a gate's requirement can decide with a sample of a given size, before the gate is locked."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from statistics import NormalDist

from benchmark.audits.findings import MINIMUM_GRADED
from benchmark.stats.intervals import ALPHA, t_quantile

POWER = 0.8  # "attainable" means that it is passed this often
LARGEST = 10**6
_NORMAL = NormalDist()


@dataclass(frozen=True)
class Prospect:
    """A figure that is yet to be measured, on a `share` of the sample, and a release's true value of it.

    `spread` is the standard deviation of what one answer, pair or case adds. `doubt` is how far missing
    answers and "Cannot tell" move its limits down, and then up. `value` is `None` if nothing suggests one.
    """

    spread: float
    value: float | None = None
    share: float = 1
    doubt: tuple[float, float] = (0, 0)

    def _has_interval(self, size: int) -> float:
        """The chance that the sample has enough of the slice."""
        mean, variance = size * self.share, size * self.share * (1 - self.share)
        if variance <= 0:
            return float(mean >= MINIMUM_GRADED)
        return _NORMAL.cdf((mean - MINIMUM_GRADED + 0.5) / math.sqrt(variance))

    def _error(self, size: int) -> tuple[float, float]:
        """The standard error, and the interval's half-width in standard errors."""
        count = max(size * self.share, MINIMUM_GRADED)
        return max(self.spread, 1e-9) / math.sqrt(count - 2), t_quantile(count - 1, ALPHA)

    def chances(self, limit: float, size: int) -> tuple[float, float] | None:
        """Of a pass, and of a fail. What is left over is "not enough evidence"."""
        if self.value is None:
            return None
        (error, reach), possible = self._error(size), self._has_interval(size)
        passing = _NORMAL.cdf((self.value - self.doubt[0] - limit) / error - reach)
        failing = _NORMAL.cdf((limit - self.value - self.doubt[1]) / error - reach)
        return possible * passing, possible * failing

    def margin(self, size: int) -> float | None:
        """How far a release must truly be above a limit to pass four times in five, if any is enough."""
        (error, reach), possible = self._error(size), self._has_interval(size)
        if possible <= POWER:
            return None
        return self.doubt[0] + error * (reach + _NORMAL.inv_cdf(POWER / possible))

    def size_for(self, limit: float) -> int | None:
        """The sample with which the release passes four times in five, if there is one."""
        sizes = range(MINIMUM_GRADED, LARGEST)
        at = bisect_left(sizes, True, key=lambda size: (self.chances(limit, size) or (0, 0))[0] >= POWER)
        return sizes[at] if at < len(sizes) else None
