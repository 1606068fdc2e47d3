"""A whole rubric in one cell, brought to a row for each criterion."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from benchmark.formats import literals
from benchmark.formats.fields import names_listed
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
# On one line, a separator parts two criteria only where it stands beside their points.
_BETWEEN = re.compile(r"(?i)(?<=[\dts][)\]])\.? ?[;|,] |[;|] ?(?=[(\[]?[-+−–]\d)")
_SIGNED = re.compile(r"(?i)[(\[][-+−–]\d{1,2}(?: ?(?:points?|pts?))?[)\]]")


def lengthened(rows: Sequence[Row], problems: Problems, *, judged: bool) -> tuple[list[Row], list[str]]:
    """The rows, and notices. In a `judged` table, a list may bring each criterion's verdict too."""
    names = [name for name in _KEYS if judged or name not in ("met", "explanation")]
    lists: list[list[Cells] | None] = []
    unread: set[str] = set()
    for row in rows:
        lists.append([])  # a row whose list is refused stays, as a case without criteria
        with problems:
            lists[-1] = _criteria(row, names, unread)
    notices = _doubts([row for row, criteria in zip(rows, lists, strict=True) if criteria is None])
    if all(criteria is None for criteria in lists):
        return list(rows), notices
    given = {name for criteria in lists for cells in criteria or () for name in cells}
    result = []
    for row, criteria in zip(rows, lists, strict=True):
        headers = dict.fromkeys(given, row.headers["criterion"]) | dict(row.headers)
        each = [{}] if criteria is None else criteria or [{"criterion": "", "points": "", "met": ""}]
        result += [replace(row, cells={**row.cells, **cells}, headers=headers) for cells in each]
    listed = names_listed(unread)
    return result, notices + [f"These fields of the criteria were not read: {listed}."] * bool(unread)


def _doubts(rows: Sequence[Row]) -> list[str]:
    """About rows that are read as one criterion, though they have several lines and no points to say so."""
    places = [
        row.place
        for row in rows
        if "\n" in row.cells.get("criterion", "").strip()
        and not any(row.cells.get(name, "").strip() for name in ("points", "met"))
    ]
    if not places:
        return []
    return [
        f"Cells of several lines that were read as one criterion: {len(places)}. The first: {places[0]}. If"
        " each line is a criterion, start it with a dash."
    ]


def _criteria(row: Row, names: Sequence[str], unread: set[str]) -> list[Cells] | None:
    """`None` if the cell holds one criterion, or none."""
    text = row.cells.get("criterion", "").strip()
    if not text or (not text.startswith("[") and _is_one_number(row.cells.get("points", ""))):
        return None
    items = _listed(row, "criterion")
    if items is None and re.match(r"\[\s*[{\"']", text):
        row.refuse("criterion", "this starts like a list of criteria, but is not valid JSON.")
    if not (items := _typed(row) if items is None else items):
        return items
    # With points of their own beside them, a number in the criteria's wording is only wording.
    has_points = len(_values(row, "points")) == len(items)
    criteria = [
        _cells(row, item, names, unread)
        if not isinstance(item, str)
        else (not has_points and _with_points(item)) or {"criterion": item}
        for item in items
    ]
    for name in (name for name in names[1:] if row.text(name)):
        if len(values := _values(row, name)) == len(criteria):
            for cells, value in zip(criteria, values, strict=True):
                cells.setdefault(name, _text(value))
        elif name != "axis" and not all(name in cells for cells in criteria):
            row.refuse(name, f"this needs one value for each of the {len(criteria)} criteria in its row.")
    return criteria


def _is_one_number(cell: str) -> bool:
    return bool(cell.strip()) and not re.search(r"[\n;|\[]", cell.strip())


def _values(row: Row, name: str) -> list[Any]:
    """What a cell beside a list of criteria lists."""
    if listed := _listed(row, name):
        return listed
    return re.split(r"[\n;|]", row.text(name)) if row.text(name) and name != "explanation" else []


def _listed(row: Row, name: str) -> list[Any] | None:
    if (text := row.text(name)).startswith("[") and text.endswith("]"):
        with suppress(ValueError):
            return list(literals.parse(text))
    return None


def _text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def _cells(row: Row, item: Any, names: Sequence[str], unread: set[str]) -> Cells:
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


def _typed(row: Row) -> list[Any] | None:
    """The criteria's texts. One may have bullets of its own, so each must be marked as a criterion."""
    text, count = row.text("criterion"), len(_values(row, "points"))
    lines = _parts(text.split("\n"))
    texts = [line[found.end() :] if (found := _BULLET.match(line)) else line for line in lines]
    if count > 1:
        ways = (texts, _parts(text.split("|")), _parts(text.split(";")))
        if way := next((way for way in ways if len(way) == count), None):
            return way
    for way in (_parts(_BETWEEN.split(text)) if len(lines) == 1 else texts, texts):
        if all(map(_with_points, way)):
            if any(_SIGNED.search(_with_points(one)["criterion"]) for one in way):
                row.refuse("criterion", "this seems to hold several criteria on one line. Give each a line.")
            # "Suggests hours of sleep (8)" gives no points where those have a column, or are not needed.
            may_be_wording = len(way) == 1 and re.search(r"\(\d+\)\.?$", text)
            return None if may_be_wording and {"points", "met"} & row.headers.keys() else way
    has_one_verdict = len(_values(row, "met")) == 1
    return texts if len(lines) > 1 and all(map(_BULLET.match, lines)) and not has_one_verdict else None


def _parts(texts: Sequence[str]) -> list[str]:
    return [text.strip() for text in texts if text.strip()]


def _with_points(text: str) -> Cells:
    for pattern in _WITH_POINTS:
        if len(text) < 10_000 and (found := pattern.fullmatch(text.strip())):
            return {"criterion": found["text"], "points": found["points"]}
    return {}
