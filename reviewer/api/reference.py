"""The OpenAPI schema, laid out for a page that needs no script."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

Json = Mapping[str, Any]
_BOUNDS = {"minimum": "≥ {}", "exclusiveMinimum": "> {}", "maximum": "≤ {}"}


@dataclass(frozen=True)
class Word:
    """Part of a type. With a `shape`, it links to that one's fields."""

    text: str
    shape: str = ""


@dataclass(frozen=True)
class Row:
    name: str
    type: list[Word]
    is_required: bool
    default: str
    description: str


def _named(shape: str) -> Word:
    return Word(shape.replace("_", " of ", 1).rstrip("_"), shape)  # pydantic spells Page[Run] as Page_Run_


def type_of(schema: Json) -> list[Word]:
    if "$ref" in schema:
        return [_named(schema["$ref"].rpartition("/")[2])]
    if options := schema.get("anyOf") or schema.get("allOf"):
        return [word for option in options for word in (Word(_("or")), *type_of(option))][1:]
    if "enum" in schema:
        return [Word(" | ".join(json.dumps(value) for value in schema["enum"]))]
    if schema.get("type") == "array":
        return [Word(_("list of")), *type_of(schema.get("items", {}))]
    values = schema.get("additionalProperties") or next(
        iter(schema.get("patternProperties", {}).values()), None
    )
    if isinstance(values, dict):
        keys = schema.get("propertyNames", {})
        named = [Word(_("by")), *type_of(keys)] if "enum" in keys else []
        return [Word(_("map of")), *type_of(values), *named]
    bounds = [text.format(f"{schema[name]:.10g}") for name, text in _BOUNDS.items() if name in schema]
    return [Word(", ".join([schema.get("format") or schema.get("type", _("any")), *bounds]))]


def _row(name: str, schema: Json, is_required: bool, description: str = "") -> Row:
    default = schema.get("default")
    shown = "" if default in (None, "", [], {}) else json.dumps(default)
    return Row(name, type_of(schema), is_required, shown, description or schema.get("description", ""))


def _operation(path: str, method: str, found: Json) -> dict[str, Any]:
    def content(part: Json) -> list[Word]:
        return [word for media in part.get("content", {}).values() for word in type_of(media["schema"])]

    return {
        "id": found["operationId"],
        "method": method.upper(),
        "path": path,
        "summary": found["summary"],
        "paragraphs": found["description"].split("\n\n"),
        "roles": found["x-roles"],
        "parameters": [
            _row(p["name"], p["schema"], p["required"], p.get("description", ""))
            for p in found["parameters"]
            if p["in"] == "query"
        ],
        "body": content(found.get("requestBody", {})),
        "reply": content(found["responses"][200]),
    }


def layout(schema: Json) -> dict[str, Any]:
    groups: dict[str, list[dict[str, Any]]] = {tag["name"]: [] for tag in schema["tags"]}
    for path, methods in schema["paths"].items():
        for method, found in methods.items():
            groups[found["tags"][0]].append(_operation(path, method, found))
    linked = json.dumps(schema)
    shapes = [
        {
            "name": _named(name),
            "paragraphs": shape.get("description", "").split("\n\n"),
            "values": type_of(shape) if "enum" in shape else [],
            "rows": [
                _row(field, inner, field in shape.get("required", ()))
                for field, inner in shape.get("properties", {}).items()
            ],
        }
        for name, shape in sorted(schema["components"]["schemas"].items())
        if f'/schemas/{name}"' in linked  # the others only group query parameters
    ]
    return {"groups": list(groups.items()), "shapes": shapes}
