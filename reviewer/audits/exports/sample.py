"""An audit's sample as a CSV file."""

from collections import Counter

from django.utils.translation import gettext_lazy

from benchmark.formats.tabular.tables import write_csv
from reviewer.audits.models import Audit
from reviewer.projects.events import EventType
from reviewer.projects.models import Member
from reviewer.runs import visibility

EXPORTED = EventType("sample.exported", gettext_lazy("Audit sample exported"))
COLUMNS = ("case_id", "answer_no", "stratum", "stratum_size", "stratum_sampled")


class Sample:
    """A stratum tells how the judge scored the answer, so `exposures` are the verdicts."""

    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        drawn = audit.drawn.filter(side=0).order_by("stratum__position", "position")
        # The rows are read first, so that a top-up meanwhile cannot add one that the exposures lack.
        self._rows = list(drawn.values_list("case__key", "answer__number", "stratum__name", "stratum__size"))
        self.exposures = visibility.verdict_exposures(
            audit.selections.values_list("answer__likeness", "case")
        )

    def log(self, by: Member) -> None:
        EXPORTED.log(by, self.audit.id, number=self.audit.number)

    def as_csv(self) -> bytes:
        sampled = Counter(row[2] for row in self._rows)
        return write_csv(COLUMNS, ([*row, sampled[row[2]]] for row in self._rows))
