"""An audit's sample as a CSV file."""

from collections import Counter

from django.utils.translation import gettext_lazy

from benchmark.formats.tabular.tables import write_csv
from reviewer.audits.models import Audit
from reviewer.projects.errors import NotPermitted
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member
from reviewer.projects.permissions import RESULT_READERS, require
from reviewer.runs import visibility
from reviewer.work import blinding

EXPORTED = EventType("sample.exported", gettext_lazy("Audit sample exported"))
COLUMNS = ("case_id", "answer_no", "stratum", "stratum_size", "stratum_sampled")


def sights(audit: Audit) -> list[blinding.Sight]:
    """A stratum tells how the judge scored the answer."""
    return visibility.verdict_sights(audit.selections.values_list("answer__likeness", "case"))


@action
def export_sample(*, audit: Audit, by: Member) -> bytes:
    require(by, *RESULT_READERS, on=audit)
    if not visibility.sees_results(by):
        raise NotPermitted
    blinding.show(sights=sights(audit), to=by)
    drawn = audit.drawn.filter(side=0).order_by("stratum__position", "position")
    rows = list(drawn.values_list("case__key", "answer__number", "stratum__name", "stratum__size"))
    sampled = Counter(row[2] for row in rows)
    EXPORTED.log(by, audit.id, number=audit.number)
    return write_csv(COLUMNS, ([*row, sampled[row[2]]] for row in rows))
