"""What a run's answers are. The core knows one kind, next answers; a study may declare another."""

from typing import TYPE_CHECKING, Any, ClassVar

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from benchmark.providers.calls import Reply

if TYPE_CHECKING:
    from reviewer.runs.models.results import Run

RUN_KINDS: dict[str, "RunKind"] = {}
OWN_PROMPT, OWN_EXCHANGE_PROMPT = "consilium", "consilium-exchange"  # the names of the built-in judge prompts


class RunKind:
    """Each answer is the assistant's next message in a case, and is graded on that case's rubric.

    No other kind may enter a next-answer score, so queries start from `Run.objects.next_answers()`.
    """

    key: ClassVar[str] = "next_answers"
    judge_prompt: ClassVar[str] = OWN_PROMPT
    answers_per_case: ClassVar[int | None] = None  # unless it is fixed, each run's plan says
    list_route: ClassVar[str] = "runs"
    report_route: ClassVar[str] = "run"

    # What pages and files say, so that nobody takes another kind's figures for next-answer scores.
    label: ClassVar[StrOrPromise] = ""
    judge_suffix: ClassVar[StrOrPromise] = ""
    answer_title: ClassVar[StrOrPromise] = _("Answer %(n)s to %(case)s")
    score_note: ClassVar[StrOrPromise] = ""
    audit_note: ClassVar[StrOrPromise] = ""
    worksheet_note: ClassVar[StrOrPromise] = ""

    # Refusals. An empty one allows the thing.
    why_no_gate: ClassVar[StrOrPromise] = ""
    why_no_baseline: ClassVar[StrOrPromise] = ""
    why_no_import: ClassVar[StrOrPromise] = ""  # it may use %(name)s
    why_not_comparable: ClassVar[StrOrPromise] = ""  # with a run that is graded on other rubrics
    why_rubric_erased: ClassVar[StrOrPromise] = ""

    def __init__(self) -> None:
        RUN_KINDS[self.key] = self

    def slot_fields(self, run: "Run") -> dict[str, Any]:
        """What a `Slot` for work on one of its answers must know, besides the case."""
        return {}

    def answers_asked_for(self, run: "Run") -> int | None:
        """Of a run that was made here, if its kind fixes that. Otherwise its samples and cases say."""
        return None

    def rubric_name(self, run: "Run") -> str | None:
        """The name that `Run.rubric_case` had when the run was made."""
        return None

    def turn_met(self, run: "Run", reply: Reply) -> int | None:
        """The turn at which a judge says that a met criterion first held."""
        return None

    def cautions(self, run: "Run") -> list[str]:
        """About how a chatbot's answers of this kind were made."""
        return []

    def manifest(self, run: "Run") -> dict[str, Any]:
        """Keys that add to, or replace, those of the usual manifest."""
        return {}


NEXT_ANSWERS = RunKind()
