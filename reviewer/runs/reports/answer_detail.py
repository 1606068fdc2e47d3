"""One answer, laid out for someone who may see everything about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import F, OuterRef, Subquery, UUIDField, prefetch_related_objects

from benchmark.formats.records import turns
from benchmark.scores.scoring import Scoring, answer_score
from reviewer.projects.models import CaseVersion
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Rubric, RubricEntry
from reviewer.runs.execution.purposes import verdict_key
from reviewer.runs.models import Answer, Judge, Miss, Run, Verdict


@dataclass
class Line:
    """An audit fills in the clinicians' `grades`, and what an adjudicator `ruled`."""

    entry: RubricEntry
    verdicts: list[tuple[Judge, Verdict | None, Miss | None]]
    grades: list[Any] = field(default_factory=list)
    ruled: list[str] = field(default_factory=list)
    is_disputed: bool = False


def answer_context(answer: Answer, rubric: UUID, judges: Sequence[Judge], scoring: Scoring) -> dict[str, Any]:
    """The context of `runs/answer.html`."""
    return answer_contexts([answer], rubric, judges, scoring)[0]


def answer_contexts(
    answers: Sequence[Answer], rubric: UUID, judges: Sequence[Judge], scoring: Scoring
) -> list[dict[str, Any]]:
    """Of one run's answers to one case."""
    entries = versions.entries_of(rubric)
    prefetch_related_objects(answers, "verdicts", "case_version")
    keys = [verdict_key(answer.id, entry.criterion_id) for answer in answers for entry in entries]
    missed = list(
        Miss.objects.filter(operation__run=answers[0].run_id, key__in=keys).select_related("operation")
    )
    conversation = answers[0].follows(Rubric.objects.get(id=rubric)).messages
    return [_context(answer, entries, missed, conversation, judges, scoring) for answer in answers]


def _context(
    answer: Answer,
    entries: Sequence[RubricEntry],
    missed: Sequence[Miss],
    conversation: list[Any],
    judges: Sequence[Judge],
    scoring: Scoring,
) -> dict[str, Any]:
    stored = {(v.judge_id, v.criterion_id, v.points_shown): v for v in answer.verdicts.all()}
    verdicts = {
        (j.id, e.criterion_id): stored.get((j.id, e.criterion_id, j.shown(e.points)))
        for j in judges
        for e in entries
    }
    keys = {verdict_key(answer.id, entry.criterion_id): entry.criterion_id for entry in entries}
    misses = {(miss.operation.judge_id, keys[miss.key]): miss for miss in missed if miss.key in keys}
    scores = []
    for judge in judges:
        met = [v.met for entry in entries if (v := verdicts.get((judge.id, entry.criterion_id)))]
        is_scored = len(met) == len(entries)
        scores.append(
            (judge, float(answer_score([e.points for e in entries], met, scoring)) if is_scored else None)
        )
    sent = answer.sent or answer.case_version.messages
    return {
        "answer": answer,
        "conversation": conversation,
        "turns": answer.turns,
        "sent": sent if turns(sent) != turns(conversation) else None,
        "scores": scores,
        "lines": [
            Line(e, [(j, verdicts[j.id, e.criterion_id], misses.get((j.id, e.criterion_id))) for j in judges])
            for e in entries
        ],
    }


def with_other_prompts(run: Run) -> int:
    """How many of a run's answers were given to something other than the conversation that graders read."""
    if run.rubric_case_id:  # its graders read each answer's own
        return 0
    pinned = run.edition.entries.filter(case=OuterRef("case")).values("rubric__case_version")
    doubtful = run.answers.annotate(pinned=Subquery(pinned, output_field=UUIDField())).exclude(
        sent=[], case_version=F("pinned")
    )
    rows = list(doubtful.values_list("sent", "case_version", "pinned"))
    wordings = CaseVersion.objects.filter(id__in={id for row in rows for id in row[1:]})
    messages = dict(wordings.values_list("id", "messages"))
    return sum(turns(sent or messages[own]) != turns(messages[shown]) for sent, own, shown in rows)
