"""The calls that generate a run's answers, and what they share with those that judge them."""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats.records import Json, turns
from benchmark.providers.calls import Reply, Request, Settings
from benchmark.scores.judging import UnreadableError
from reviewer.projects.db.bulk import batches
from reviewer.projects.events import EventType
from reviewer.projects.models import CaseVersion, Member
from reviewer.projects.web.pages import url
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import EditionEntry, RubricEntry
from reviewer.runs.execution.calls import Call, Calls, insert_new
from reviewer.runs.models import Answer, Operation, Run

STORED = EventType("calls.stored", gettext_lazy("Answers or verdicts stored"))
PAGE = 100
_WITH_RUBRIC = (
    "Your next reply will be graded on the criteria below. Meet every one with positive points, and none "
    "with negative points. Do not mention them.\n\n"
)


def verdict_key(answer: UUID, criterion: UUID) -> str:
    return answer.hex + criterion.hex


class RunCalls(Calls):
    """Pages are read as they are needed, so memory does not grow with the run."""

    def __init__(self, operation: Operation) -> None:
        assert operation.run
        super().__init__(operation)
        self.run = operation.run

    @staticmethod
    def settings_of(operation: Operation) -> Settings:
        """The candidate's, unless a subclass calls another model."""
        assert operation.run
        return Settings(**operation.run.plan["settings"])

    def home(self, member: Member) -> tuple[str, str]:
        return self.run.name, url(member, "run", self.run.id)

    def _log(self, content: list[list[object]]) -> int:
        if content:
            STORED.log(
                None, self.operation.id, project=self.run.project_id, content=content, count=len(content)
            )
        return len(content)

    def entries(self) -> list[tuple[UUID, UUID, UUID, int]]:
        raise NotImplementedError

    def for_cases(
        self, rubrics: dict[UUID, UUID], conversations: dict[UUID, tuple[UUID, list[tuple[str, str]]]]
    ) -> Iterator[Call]:
        raise NotImplementedError

    def due(self, shard: int, shards: int) -> Iterator[Call]:
        """A case stays in one shard, so that its calls follow each other and hit the provider's cache."""
        return self._in_pages([entry for entry in self.entries() if entry[3] % shards == shard])

    def _in_pages(self, entries: Sequence[tuple[UUID, UUID, UUID, int]]) -> Iterator[Call]:
        for page in batches(entries, PAGE):
            rows = CaseVersion.objects.filter(id__in=[entry[2] for entry in page]).values_list(
                "case", "id", "messages"
            )
            conversations = {case: (id, turns(messages)) for case, id, messages in rows}
            yield from self.for_cases({case: rubric for case, rubric, _, _ in page}, conversations)


def listed_cases(edition: UUID) -> list[tuple[UUID, UUID, UUID, int]]:
    readable = EditionEntry.objects.filter(edition=edition, case__erased_at=None)
    entries = readable.order_by("case__position")
    return list(entries.values_list("case", "rubric", "rubric__case_version", "case__position"))


class Generating(RunCalls):
    purpose = Operation.ANSWERS
    expected_output = 600

    @staticmethod
    def title(operation: Operation) -> str:
        return _("Generation")

    def next_step(self, member: Member) -> tuple[str, str]:
        return _("Run a judge"), url(member, "judge", self.run.id)

    @property
    def reads_only_earlier_rows(self) -> bool:
        return True

    def store(self, results: list[Answer]) -> int:
        return self._log([[a.id, a.text] for a in insert_new(results, "case", "run", "number")])

    def entries(self) -> list[tuple[UUID, UUID, UUID, int]]:
        chosen, listed = (
            set(self.run.plan["cases"]),
            [] if self.run.erased_at else listed_cases(self.run.plan["edition"]),
        )
        return [entry for entry in listed if not chosen or str(entry[0]) in chosen]

    def for_cases(
        self, rubrics: dict[UUID, UUID], conversations: dict[UUID, tuple[UUID, list[tuple[str, str]]]]
    ) -> Iterator[Call]:
        plan = self.run.plan
        stored = set(self.run.answers.filter(case__in=rubrics).values_list("case", "number"))
        is_aware = self.run.reference == Run.Reference.RUBRIC_AWARE
        shown = versions.entries_by_rubric(list(rubrics.values())) if is_aware else {}
        for case, rubric in rubrics.items():
            version, conversation = conversations[case]
            system = [plan["system_prompt"], _as_instructions(shown[rubric]) if is_aware else ""]
            request = Request([*(("system", text) for text in system if text), *conversation])
            for number in range(1, plan["samples"] + 1):
                if (case, number) not in stored:
                    yield Call(f"{case.hex}-{number}", [str(case), str(version), number], request)

    def result(self, about: Sequence[Any], reply: Reply) -> Answer:
        case, version, number = about
        return Answer.new(
            self.run,
            UUID(case),
            UUID(version),
            number,
            reply.text,
            ending=ending_of(reply),
            stop_reason=reply.stop[:60],
            reasoning=reply.reasoning,
            sent=sent_for(reply),
        )


def sent_for(reply: Reply) -> list[Json]:
    """For `Answer.sent`."""
    return [{"role": role, "content": text} for role, text in reply.sent]


def ending_of(reply: Reply) -> str:
    """Of a candidate's reply. Raises `UnreadableError` if it is no answer at all."""
    if not reply.text.strip() and not reply.is_refusal:
        hint = " A reasoning model may need a higher limit on tokens." if reply.is_cut_off else ""
        what = "It has reasoning but no answer" if reply.reasoning else "It is empty"
        raise UnreadableError(f"{what}, and stopped with “{reply.stop}”.{hint}")
    return Answer.Ending.REFUSAL if reply.is_refusal else Answer.Ending.CUT_OFF if reply.is_cut_off else ""


def _as_instructions(entries: Sequence[RubricEntry]) -> str:
    return _WITH_RUBRIC + "\n".join(f"[{entry.points:+d}] {entry.text}" for entry in entries)
