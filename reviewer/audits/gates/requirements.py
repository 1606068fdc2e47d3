"""One line of a gate's decision."""

from dataclasses import dataclass

from django.utils.translation import gettext_lazy

from benchmark.gates.policy import Outcome
from benchmark.stats.intervals import Figure

OUTCOMES = {
    Outcome.PASS: gettext_lazy("Pass"),
    Outcome.FAIL: gettext_lazy("Fail"),
    Outcome.NOT_ENOUGH_EVIDENCE: gettext_lazy("Not enough evidence"),
}
WORST_FIRST = (Outcome.FAIL, Outcome.NOT_ENOUGH_EVIDENCE, Outcome.PASS)


def outcome_in_words(outcome: str) -> str:
    """Of an outcome as a record stores it."""
    return str(OUTCOMES[Outcome(outcome)])


@dataclass(frozen=True)
class Requirement:
    """`key` is stable, for scripts. A check that a person signs has its `position`."""

    key: str
    label: str
    outcome: Outcome
    reason: str
    figure: Figure | None = None
    position: int = 0

    @property
    def outcome_label(self) -> str:
        return str(OUTCOMES[self.outcome])
