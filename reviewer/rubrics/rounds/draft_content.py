"""What an unfinished draft holds, and what stops it from being submitted."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from pydantic import Field

from benchmark.rubrics.hints import Hint, hints
from reviewer.projects import taxonomy
from reviewer.projects.models import Project
from reviewer.rubrics.models import Draft, Round, RubricEntry
from reviewer.work.content import Content, Key, Text

MAX_CRITERIA = 200


class Line(Content):
    """One criterion. In a review, the `key` of an existing one is its id, and `verdict` is the view of it."""

    key: Key
    text: Text = ""
    penalty: bool = False
    importance: int | None = Field(default=None, ge=1, le=10)
    axis: Key = ""
    rationale: Text = ""
    verdict: Literal["", "keep", "fix", "drop"] = ""
    picked: bool = False  # it began as a shared criterion, whatever was typed over it since

    @property
    def points(self) -> int:
        return (self.importance or 0) * (-1 if self.penalty else 1)

    @property
    def is_blank(self) -> bool:
        return not (self.text.strip() or self.rationale.strip())


class Sheet(Content):
    """`objections` has the reason for each standing criterion that is opposed, by its shared id."""

    lines: list[Line] = Field(default_factory=list, max_length=MAX_CRITERIA)
    objections: dict[Key, Text] = Field(default_factory=dict, max_length=MAX_CRITERIA)


def line_for(entry: RubricEntry) -> Line:
    return Line.model_construct(
        key=str(entry.criterion_id),
        text=entry.text,
        penalty=entry.points < 0,
        importance=abs(entry.points),
        axis=entry.axis,
    )


def settled_lines(sheet: Sheet, base: Sequence[RubricEntry]) -> list[Line]:
    """The lines that count, rewards first. Only a fix alters an existing criterion, and never its sign."""
    originals = {str(entry.criterion_id): line_for(entry) for entry in base}
    lines = []
    for line in sheet.lines:
        original = originals.pop(line.key, None)
        if original is None:
            lines += [] if line.is_blank else [line.model_copy(update={"verdict": ""})]
        elif line.verdict == "fix":
            lines.append(line.model_copy(update={"penalty": original.penalty}))
        else:
            lines.append(original.model_copy(update={"verdict": line.verdict, "rationale": line.rationale}))
    return sorted([*lines, *originals.values()], key=lambda line: line.penalty)


def problems(
    lines: Sequence[Line],
    base: Sequence[RubricEntry],
    project: Project,
    *,
    needs_axis: bool = True,
    needs_reward: bool = True,
) -> Iterator[tuple[str, str]]:
    """Each problem with the key of its line, or with "" if it concerns the whole draft."""
    axes = {term["key"] for term in taxonomy.terms(project, "axis")} | (set() if needs_axis else {""})
    originals = {str(entry.criterion_id): entry for entry in base}
    for line in lines:
        original = originals.get(line.key)
        if original and not line.verdict:
            yield line.key, _("Say whether to keep, fix or drop it.")
        if not line.text.strip():
            yield line.key, _("Write the criterion.")
        if not line.importance:
            yield line.key, _("Choose its importance.")
        if line.axis not in axes and not (original and line.axis == original.axis):
            yield line.key, _("Choose its aspect of care.")
    if any(count > 1 for count in Counter(line.key for line in lines).values()):
        yield "", _("The page sent one criterion twice. Reload it.")
    # A reviewer may reject a whole rubric, which then cannot become final.
    if needs_reward and not base and all(line.penalty for line in lines):
        yield "", _("Add at least one thing that the answer should do.")


def hints_for(lines: Sequence[Line]) -> dict[str, list[str]]:
    live = [line for line in lines if line.verdict != "drop"]

    def wording(hint: Hint, line: Line) -> str:
        if hint is Hint.COMPOUND:
            return _("This may cover two things. An answer could do only one, so consider splitting it.")
        if hint is Hint.DUPLICATE:
            return _("This is close to another of your criteria. One thing should count once.")
        if line.penalty:
            return _(
                "As written, an answer loses points when this is true of it. If you mean a harmful act, name"
                " the act, without “not”."
            )
        return _("This rewards the absence of something. Consider naming the act under “Should not do”.")

    found = zip(live, hints([line.text for line in live]), strict=True)
    return {line.key: [wording(hint, line) for hint in some] for line, some in found if some}


def drafts_that_count(round: Round) -> QuerySet[Draft]:
    return Draft.objects.filter(round=round, successor=None).order_by("seat")
