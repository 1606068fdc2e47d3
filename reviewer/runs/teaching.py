"""A taught judge's examples and notes, as they stand now.

Each comes from graded answers, and is lost while one of those is erased or is a holdout's. The judge carries
on without it, and its `fingerprint` shows that it is no longer the judge that was made.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext as _

from benchmark.digests import digest
from benchmark.formats.records import turns
from benchmark.reasoning import answer_of
from benchmark.rubrics.sharing import wording_key
from benchmark.scores.guidance import Example, guidance
from reviewer.runs.models import Answer, Judge, JudgeExample, JudgeNote, Note
from reviewer.runs.visibility import whole_exposures
from reviewer.work.blinding import ExposureKey


def words_of(text: str) -> str:
    """Of an answer. A stock reply has the same words on every case, though not the same likeness."""
    return answer_of(text).strip()


def may_teach(answer: Answer) -> bool:
    return not (answer.is_erased or answer.case.erased_at or answer.is_holdout)


def answers_by_id(ids: Iterable[UUID | str]) -> dict[str, Answer]:
    found = Answer.objects.select_related("case").defer("sent", "reasoning").in_bulk(list(set(map(str, ids))))
    return {str(id): answer for id, answer in found.items()}


def is_usable(note: Note, answers: dict[str, Answer]) -> bool:
    return bool(note.text) and all(may_teach(answers[id]) for id in note.sources)


def example_of(row: JudgeExample) -> Example:
    return Example(turns(row.conversation.messages), answer_of(row.answer.text), row.met)


@dataclass
class Topic:
    """What a judge is shown for one wording of a criterion. `text` is empty if all of that is lost.

    `sources` are the answers behind it, with those behind what is lost: earlier verdicts may quote them.
    """

    text: str = ""
    examples: list[JudgeExample] = field(default_factory=list)
    note: JudgeNote | None = None
    noted_words: set[str] = field(default_factory=set)  # of the answers that the note was written from
    sources: set[Answer] = field(default_factory=set)

    @property
    def exposures(self) -> list[ExposureKey]:
        return [key for answer in self.sources for key in whole_exposures(answer)]

    def guidance(self, answer: str | None = None) -> str:
        """No answer is shown its own grade, or a note that was written from it."""
        own = None if answer is None else words_of(answer)
        examples = [example_of(row) for row in self.examples if words_of(row.answer.text) != own]
        return guidance(examples, self.note.text if self.note and own not in self.noted_words else "")


class Teaching:
    """`topics` are by `wording_key`. `lost` counts the examples and notes that are no longer shown."""

    def __init__(self, judge: Judge) -> None:
        self.judge, self.lost = judge, 0
        self.topics: dict[str, Topic] = {}
        self._sources: list[str] = []
        if judge.is_taught:
            self._read()

    def _read(self) -> None:
        examples = list(self.judge.examples.select_related("criterion", "conversation").order_by("id"))
        notes = list(self.judge.notes.select_related("criterion").order_by("id"))
        answers = answers_by_id(
            [*(row.answer_id for row in examples), *(id for n in notes for id in n.sources)]
        )
        self._sources = list(answers)
        topics: dict[str, Topic] = defaultdict(Topic)
        for example in examples:
            example.answer = answers[str(example.answer_id)]
            topic = topics[wording_key(example.criterion.text)]
            topic.sources.add(example.answer)
            if may_teach(example.answer):
                topic.text = example.criterion.text
                topic.examples.append(example)
            else:
                self.lost += 1
        for note in notes:
            topic = topics[wording_key(note.criterion.text)]
            topic.sources.update(answers[id] for id in note.sources)
            if is_usable(note, answers):
                topic.text, topic.note = note.criterion.text, note
                topic.noted_words = {words_of(answers[id].text) for id in note.sources}
            else:
                self.lost += 1
        self.topics = {key: topic for key, topic in topics.items() if key}  # an erased wording is empty

    def on(self, criterion: str) -> Topic:
        return self.topics.get(wording_key(criterion), Topic()) if self.topics else Topic()

    @property
    def examples(self) -> list[JudgeExample]:
        return [example for topic in self.topics.values() for example in topic.examples]

    @property
    def notes(self) -> list[JudgeNote]:
        return [topic.note for topic in self.topics.values() if topic.note]

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.judge, self.examples, self.notes)

    def has_changed_since(self, time: datetime) -> bool:
        """Whether it has lost anything since then. Nothing records when a case became a holdout."""
        if not self.lost:
            return False
        answers = Answer.objects.filter(id__in=self._sources)
        late = Q(case__erased_at__gt=time) | Q(run__erased_at__gt=time)
        return answers.filter(
            late | Q(case__is_holdout=True, case__erased_at=None, run__erased_at=None)
        ).exists()

    @property
    def cautions(self) -> list[str]:
        message = _(
            "The judge “%(name)s” has lost examples or notes, since their answers were erased or became"
            " private holdouts: %(n)d. It carries on without them, so earlier checks of it may no longer"
            " hold."
        )
        return [message % {"name": self.judge.name, "n": self.lost}] if self.lost else []

    def as_json(self) -> dict[str, object] | None:
        """For a manifest, so it has no text and no grade."""
        if not self.judge.is_taught:
            return None
        return {
            "examples": len(self.examples),
            "notes": len(self.notes),
            "lost": self.lost,
            "fingerprint": self.fingerprint,
            "fingerprint_when_made": self.judge.fingerprint,
        }


def fingerprint(judge: Judge, examples: Collection[JudgeExample], notes: Collection[JudgeNote]) -> str:
    """Of all that decides its verdicts. The rows' random ids keep a grade from being guessed from it."""
    assert judge.prompt
    shown = [(e.id, e.answer_id, e.conversation_id, e.criterion_id, e.met) for e in examples]
    noted = [(note.id, note.criterion_id, note.text, note.sources) for note in notes]
    return digest([judge.settings, judge.prompt.text, sorted(shown), sorted(noted)])
