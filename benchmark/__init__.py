"""The method of a rubric benchmark: `read` a file, `score` it, `draw` a sample and `estimate`.

It needs no Django. The names in `__all__` are the public ones, with `formats` and `retention`. Start at
`api`, which goes from a file to figures by way of `formats`, `scores` and `audits`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Allocation",
    "DrawnAnswer",
    "Figure",
    "Findings",
    "FormatError",
    "Reading",
    "RunScores",
    "Sample",
    "SampleError",
    "Scoring",
    "draw",
    "estimate",
    "read",
    "score",
]

if TYPE_CHECKING:
    from benchmark.api import DrawnAnswer, Sample, draw, estimate, score
    from benchmark.audits.findings import Findings
    from benchmark.audits.sampling import Allocation
    from benchmark.audits.strata import SampleError
    from benchmark.formats import FormatError, Reading, read
    from benchmark.scores.scoring import RunScores, Scoring
    from benchmark.stats.intervals import Figure
else:
    _HOMES = {"Figure": "stats.intervals", "Reading": "formats", "read": "formats"}

    def __getattr__(name):
        """On first use, so that importing one module does not load the estimators and numpy."""
        if name not in __all__:
            raise AttributeError(f"module 'benchmark' has no attribute {name!r}")
        return getattr(import_module(f"benchmark.{_HOMES.get(name, 'api')}"), name)

    def __dir__():
        return sorted({*globals(), *__all__})
