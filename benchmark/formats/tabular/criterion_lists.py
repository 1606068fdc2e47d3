"""A whole rubric in one cell, brought to a row for each criterion."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from benchmark.formats import literals
from benchmark.formats.tabular.tables import Problems, Row, plain

Cells = dict[str, str]
_KEYS = {
    "criterion": ("criterion", "criteriontext", "criteria", "text", "description", "requirement", "rubric"),
    "points": ("points", "weight", "pts", "point"),
    "axis": ("axis", "behavioraxis", "behaviouraxis"),
    "met": ("criteriamet", "met", "verdict"),
    "explanation": ("explanation", "reason", "rationale"),
}
_BULLET = re.compile(r"\s*(?:[-*•–]|\d{1,3}[.)])\s+")
_POINTS = r"(?P<points>[-+−–]?\d{1,2})(?: ?(?:points?|pts?))?"
_WITH_POINTS = (
    re.compile(rf"(?i)(?P<text>.*\S)\s*[(\[]{_POINTS}[)\]]\.?"),
    re.compile(rf"(?i)[(\[]{_POINTS}[)\]]:?\s*(?P<text>.+)"),
    re.compile(rf"(?i)(?=[-+−–]\d){_POINTS}:?\s+(?P<text>.+)"),
)


def lengthened(rows: Sequence[Row], problems: Problems, *, judged: bool) -> tuple[list[Row], list[str]]:
    """The rows, and notices. In a `judged` table, a list may bring each criterion's verdict too."""
    names = [name for name in _KEYS if judged or name not in ("met", "explanation")]
    lists: list[list[Cells] | None] = []
    unread: set[str] = set()
    for row in rows:
        lists.append([])  # a row whose list is refused stays, as a case without criteria
        with problems:
            lists[-1] = _criteria(row, names, unread)
    if all(criteria is None for criteria in lists):
        return list(rows), []
    given = {name for criteria in lists for cells in criteria or () for name in cells}
    result = []
    for row, criteria in zip(rows, lists, strict=True):
        headers = dict.fromkeys(given, row.headers["criterion"]) | dict(row.headers)
        each = [{}] if criteria is None else criteria or [{"criterion": "", "points": "", "met": ""}]
        result += [replace(row, cells={**row.cells, **cells}, headers=headers) for cells in each]
    listed = ", ".join(sorted(name[:40] for name in unread)[:20])
    return result, [f"These fields of the criteria were not read: {listed}."] * bool(unread)


def _criteria(row: Row, names: Sequence[str], unread: set[str]) -> list[Cells] | None:
    """`None` if the cell holds one criterion, or none."""
    text = row.cells.get("criterion", "").strip()
    if not text or (not text.startswith("[") and _is_one_number(row.cells.get("points", ""))):
        return None
    items = _listed(row, "criterion")
    if items is None and re.match(r"\[\s*[{\"']", text):
        row.refuse("criterion", "this starts like a list of criteria, but is not valid JSON.")
    criteria = _typed(row) if items is None else [_cells(row, item, names, unread) for item in items]
    for name in (name for name in names[1:] if criteria and row.text(name)):
        values = _listed(row, name) or (row.text(name).split("\n") if name != "explanation" else [])
        if len(values) == len(criteria or ()):
            for cells, value in zip(criteria or (), values, strict=True):
                cells.setdefault(name, _text(value))
        elif name != "axis" and not all(name in cells for cells in criteria or ()):
            row.refuse(
                name, f"this needs one value for each of the {len(criteria or ())} criteria in its row."
            )
    return criteria


def _is_one_number(cell: str) -> bool:
    return bool(cell.strip()) and "\n" not in cell.strip() and not cell.strip().startswith("[")


def _listed(row: Row, name: str) -> list[Any] | None:
    if (text := row.text(name)).startswith("[") and text.endswith("]"):
        with suppress(ValueError):
            return list(literals.parse(text))
    return None


def _text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def _cells(row: Row, item: Any, names: Sequence[str], unread: set[str]) -> Cells:
    if isinstance(item, str):
        return _with_points(item) or {"criterion": item}
    keys = {plain(key): key for key in item} if isinstance(item, dict) else {}
    found = {
        name: keys.pop(key) for name in names if (key := next((k for k in _KEYS[name] if k in keys), ""))
    }
    if "criterion" not in found:
        row.refuse("criterion", "each item of this list must be a text, or have a field “criterion”.")
    cells = {name: _text(item[key]) for name, key in found.items()}
    if isinstance(tags := item.get(keys.get("tags")), list):  # as HealthBench has the axis
        del keys["tags"]
        axes = [tag for tag in tags if isinstance(tag, str) and tag.startswith("axis:")]
        cells = ({"axis": axes[0]} if axes else {}) | cells
    unread.update(keys.values())
    return cells


def _typed(row: Row) -> list[Cells] | None:
    """One criterion may have bullets of its own, so lines are criteria only if each is marked as one."""
    lines = [line.strip() for line in row.text("criterion").split("\n") if line.strip()]
    texts = [line[found.end() :] if (found := _BULLET.match(line)) else line for line in lines]
    if all(with_points := [_with_points(text) for text in texts]):
        return with_points
    has_points_for_each = len(_listed(row, "points") or row.text("points").split("\n")) == len(lines)
    is_a_list = len(lines) > 1 and (all(map(_BULLET.match, lines)) or has_points_for_each)
    return [{"criterion": text} for text in texts] if is_a_list else None


def _with_points(text: str) -> Cells:
    for pattern in _WITH_POINTS:
        if found := pattern.fullmatch(text.strip()[:10_000]):
            return {"criterion": found["text"], "points": found["points"]}
    return {}
