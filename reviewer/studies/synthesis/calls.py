"""The calls that write a batch a message at a time, and the case that a finished conversation becomes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats.records import MODEL_WRITTEN
from benchmark.providers.calls import Reply, Settings
from benchmark.studies.synthesis import Scenario, read_message
from reviewer.projects.db import bulk
from reviewer.projects.events import EventType
from reviewer.projects.models import Case, Member, Role, Stage
from reviewer.projects.web.pages import url
from reviewer.rubrics.cases import versions
from reviewer.runs.execution.calls import Call, Calls
from reviewer.runs.execution.retries import HOPELESS
from reviewer.runs.models import Operation
from reviewer.studies.synthesis.kinds import CHECK
from reviewer.studies.synthesis.models import Batch, Origin, Passage, Plot
from reviewer.work.assignments import leases

WRITTEN = EventType("synthesis.written", gettext_lazy("Conversation written by a model"))
USUAL_BYTES = 400  # of a message


def _key(plot: UUID, step: int) -> str:
    return f"{plot.hex}-{step}"


class Writing(Calls):
    purpose = "synthesis"
    role = Role.MANAGER
    expected_output = 120
    is_stepwise = True

    @staticmethod
    def settings_of(operation: Operation) -> Settings:
        assert operation.subject
        return Settings(**Batch.objects.get(id=operation.subject).settings)

    @staticmethod
    def title(operation: Operation) -> str:
        return _("Writing conversations")

    def home(self, member: Member) -> tuple[str, str]:
        assert self.operation.subject
        batch = Batch.objects.get(id=self.operation.subject)
        return batch.name, url(member, "synthetic_batch", batch.id)

    def next_step(self, member: Member) -> tuple[str, str]:
        return _("See the conversations"), self.home(member)[1]

    def _open(self, shard: int = 0, shards: int = 1) -> Iterator[tuple[UUID, Scenario, list[str]]]:
        """Each unfinished conversation with what it has so far, unless its next call was given up on."""
        written = defaultdict(list)
        turns = Passage.objects.filter(plot__batch=self.operation.subject)
        for plot, text in turns.values_list("plot", "text"):
            written[plot].append(text)
        missed = set(self.operation.misses.values_list("key", flat=True))
        plots = Plot.objects.filter(batch=self.operation.subject).order_by("number")
        for id, number, scenario in plots.values_list("id", "number", "scenario"):
            if number % shards == shard and _key(id, len(written[id])) not in missed:
                yield id, Scenario(**scenario), written[id]

    @property
    def _at_once(self) -> int | None:
        """A few are finished before more are begun, so that a cap is not spent on first messages."""
        return None if self.operation.in_batches else max(HOPELESS, 2 * self.operation.concurrency)

    def due(self, shard: int, shards: int) -> Iterator[Call]:
        for id, scenario, written in islice(self._open(shard, shards), self._at_once):
            yield Call(_key(id, len(written)), [str(id), len(written)], scenario.request(written))

    def to_come(self) -> tuple[int, int]:
        calls = size = 0
        for place, (_id, scenario, written) in enumerate(self._open()):
            is_due = self._at_once is None or place < self._at_once
            steps = range(is_due, len(scenario.roles) - len(written))
            calls += len(steps)
            size += len(steps) * scenario.request(written).size + sum(steps) * USUAL_BYTES
        return calls, size

    def result(self, about: Sequence[Any], reply: Reply) -> Passage:
        written = Passage.objects.filter(plot=about[0], number__lt=about[1]).values_list("text", flat=True)
        return Passage(
            project_id=self.operation.project_id,
            plot_id=UUID(about[0]),
            number=about[1],
            text=read_message(reply, list(written)),
            model=reply.model[:200],
        )

    def store(self, results: list[Passage]) -> int:
        """A reply may come for a step that another worker has stored, or for a plot that has gone."""
        plots = Plot.objects.prefetch_related("turns").in_bulk([turn.plot_id for turn in results])
        unfinished, finished = [], []
        for turn in results:
            plot = plots.pop(turn.plot_id, None)
            if plot is None or turn.number != len(earlier := plot.turns.all()):
                continue
            if turn.number + 1 < len(Scenario(**plot.scenario).roles):
                unfinished.append(turn)
            else:
                finished.append((plot, [*earlier, turn]))
        bulk.insert(unfinished)
        if finished:
            _make_cases(finished)
        return len(unfinished) + len(finished)


def _make_cases(finished: Sequence[tuple[Plot, Sequence[Passage]]]) -> None:
    """The project's lock comes before the ledger's, so it is not taken. At worst two share a position."""
    project = finished[0][0].project_id
    last = versions.last_position(project)
    rows, cases, origins = versions.NewRows(), [], []
    for position, (plot, turns) in enumerate(finished, last + 1):
        scenario, written = Scenario(**plot.scenario), [turn.text for turn in turns]
        case = Case(
            id=plot.id,
            project_id=project,
            key=f"synthetic-{plot.id.hex[:12]}",
            position=position,
            stage=Stage.CHECKING,
            is_unchecked=True,
            **{**plot.labels, "tags": [MODEL_WRITTEN]},
        )
        version = rows.add_version(case, scenario.conversation(written))
        origin = Origin(
            project_id=project,
            case=case,
            batch_id=plot.batch_id,
            labels=plot.labels,
            scenario=plot.scenario,
            prompts=[scenario.prompt(written[:step]) for step in range(len(written))],
            models_reported=sorted({turn.model for turn in turns} - {""}),
        )
        cases.append(case)
        origins.append(origin)
        content = [version.messages, origin.prompts]
        WRITTEN.log(None, plot.batch_id, project=project, case=case.id, content=content)
    bulk.insert(cases)
    rows.save()
    bulk.insert(origins)
    Plot.objects.filter(id__in=[case.id for case in cases]).delete()
    leases.offer([leases.new_slot(CHECK, case, case.id) for case in cases])
