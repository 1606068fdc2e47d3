"""How many cases and answers reached each stage of an audit, and where the others went."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.template.loader import render_to_string

from reviewer.audits.sampling.population import answers_asked_for
from reviewer.portal.paper.prose import counted
from reviewer.portal.paper.record import Record, Unit
from reviewer.portal.paper.tables import YES_OR_NO, Column, Table

Count = tuple[str, int]


@dataclass(frozen=True)
class Stage:
    """What is `left_out` of it does not reach the next stage of its chain."""

    label: str
    count: int
    left_out: Sequence[Count] = ()
    detail: str = ""


def _stage(label: str, count: int, *left_out: Count, detail: str = "") -> Stage:
    return Stage(label, count, [(why, number) for why, number in left_out if number], detail)


def chains(record: Record) -> dict[str, list[Stage]]:
    """The counts above the sample are those of the draw, whatever was answered or judged since."""
    return {"Cases": _cases(record), "Answers": [*_before_the_draw(record), *_from_the_draw(record)]}


def _cases(record: Record) -> list[Stage]:
    edition, scored = record.frame.edition, len(record.cases)
    lost = "No scored pair of answers" if record.design.is_paired else "No scored answer"
    return [
        _stage("Cases in the frozen set", edition.size, (lost, edition.size - scored)),
        _stage("Cases in the audit", scored),
    ]


def _before_the_draw(record: Record) -> Iterator[Stage]:
    is_paired, unscored = record.design.is_paired, record.frame.unscored
    stored, asked_for = len(record.units) + unscored, answers_asked_for(record.frame.run)
    whose = " (the audited run)" if is_paired else ""
    if asked_for is not None:
        yield _stage(f"Answers asked for{whose}", asked_for, ("Missing at the draw", asked_for - stored))
    why = "Unscored, or no scored partner in the baseline" if is_paired else "Unscored: a verdict was missing"
    yield _stage(f"Answers {'loaded' if asked_for is None else 'received'}{whose}", stored, (why, unscored))


def _from_the_draw(record: Record) -> Iterator[Stage]:
    units, is_sample = f"{record.unit.capitalize()}s", record.design.is_sample
    unchanged = sum(len(group.units) for group in record.groups if group.is_unchanged)
    drawn = [unit for unit in record.units if unit.items]
    graded = [unit for unit in drawn if unit.graded_by]
    in_part = sum(unit.has_grades and not unit.graded_by for unit in drawn)
    twice = sum(unit.graded_by > 1 for unit in graded)
    taken = "sent for grading" if record.is_census else "drawn at random" if is_sample else "chosen elsewhere"

    yield _stage(
        f"{units} scored by the judge" if record.design.judges else f"{units} in the audit",
        len(record.units),
        ("The same words in both runs, so counted as no difference", unchanged),
        ("Not drawn" if is_sample else "Not chosen", len(record.units) - unchanged - len(drawn)),
        detail=_of_cases(record.units),
    )
    yield _stage(
        f"{units} {taken}",
        len(drawn),
        ("Not graded", len(drawn) - len(graded) - in_part),
        ("Graded only in part", in_part),
        detail=_of_cases(drawn),
    )
    yield _stage(
        f"{units} graded by {record.clinician}s, and analysed",
        len(graded),
        detail=_of_cases(graded) + (f"; {twice:,} graded more than once" if twice else ""),
    )


def _of_cases(units: Sequence[Unit]) -> str:
    return f"from {counted(len({unit.row['case'] for unit in units}), 'case')}"


def as_table(record: Record) -> Table:
    columns = [
        Column("chain", "What is counted.", "Cases, Answers"),
        Column("stage", "A box of the flow diagram.", "text"),
        Column("left_out", "Whether these were taken from the stage above, and went no further.", YES_OR_NO),
        Column("count", "How many.", "a whole number"),
    ]
    rows = []
    for chain, stages in chains(record).items():
        for stage in stages:
            rows.append((chain, stage.label, False, stage.count))
            rows += [(chain, why, True, count) for why, count in stage.left_out]
    return Table("tables/flow.csv", "The counts of the flow diagram", columns, rows)


# The drawing, in pixels. Lines are wrapped here, because SVG does not wrap them.
WIDTH, MARGIN, LINE, PADDING, ARROW = 700, 10, 18, 10, 32
STAGE_WIDTH, STAGE_LETTERS = 360, 48
ASIDE_LEFT, ASIDE_WIDTH, ASIDE_LETTERS = 390, 300, 40


@dataclass(frozen=True)
class Box:
    left: int
    top: int
    width: int
    lines: Sequence[str]

    @property
    def height(self) -> int:
        return LINE * len(self.lines) + 2 * PADDING

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def centre(self) -> int:
        return self.left + self.width // 2

    @property
    def placed_lines(self) -> list[tuple[int, str]]:
        return [(self.top + PADDING + LINE * n - 4, line) for n, line in enumerate(self.lines, 1)]


def _wrapped(texts: Sequence[str], letters: int) -> list[str]:
    return [line for text in texts for line in textwrap.wrap(text, letters)]


def _with_count(label: str, count: int) -> str:
    return f"{label} (n\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{count:,})"


def as_svg(record: Record) -> bytes:
    boxes, down, across, top = list[Box](), [], [], MARGIN
    for stages in chains(record).values():
        for stage in stages:
            lines = _wrapped([_with_count(stage.label, stage.count), stage.detail], STAGE_LETTERS)
            box = Box(MARGIN, top, STAGE_WIDTH, lines)
            boxes.append(box)
            top = box.bottom + ARROW
            if stage.left_out:
                lines = _wrapped([_with_count(*reason) for reason in stage.left_out], ASIDE_LETTERS)
                aside = Box(ASIDE_LEFT, box.bottom + PADDING, ASIDE_WIDTH, lines)
                boxes.append(aside)
                across.append((box.centre, aside.top + aside.height // 2, aside.left))
                top = aside.bottom + PADDING
            if stage is not stages[-1]:
                down.append((box.centre, box.bottom, top))
    notes = list(record.warnings)
    if picked := len(record.evidence.picked):
        notes.append(
            f"Also chosen for grading, outside the draw and in no estimate: {counted(picked, 'answer')}."
        )
    caption = Box(MARGIN, top - ARROW, WIDTH, _wrapped(notes, 100))
    context = {
        "width": WIDTH,
        "height": caption.bottom,
        "boxes": boxes,
        "down": down,
        "across": across,
        "caption": caption,
    }
    return render_to_string("portal/paper/flow.svg", context).encode()
