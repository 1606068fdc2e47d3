"""Everything that scripts, bookmarks and stored rows rely on, as lines of text.

A line names one thing, and never the module or class that happens to hold it, so that code can move freely.
"""

import dataclasses
import functools
import inspect
import re
import tomllib
from argparse import ArgumentParser
from enum import Enum
from importlib import import_module
from importlib.util import find_spec
from unittest import mock

from django.apps import apps
from django.conf import settings
from django.core.management import get_commands, load_command_class
from django.core.management.base import BaseCommand
from django.urls import URLResolver, get_resolver

from reviewer import cli, folders
from reviewer.api import v1
from reviewer.celery import app as celery_app
from reviewer.projects import events
from reviewer.runs.execution import calls
from reviewer.work import jobs, kinds

LIBRARY_MODULES = ("benchmark", "benchmark.formats", "benchmark.retention")
ENTRY_POINTS = ("reviewer.wsgi:application", "reviewer.settings", "reviewer.celery:app", "reviewer.cli:main")


def lines():
    # The routes come first: importing their views registers the last of the stored keys.
    return {*pages(), *api(), *commands(), *library(), *entry_points(), *stored_keys()}


def _required(is_required):
    return " (required)" if is_required else ""


def commands():
    from_django = {action.dest for action in BaseCommand().create_parser("consilium", "any")._actions}
    for name in cli.COMMANDS:
        yield f"command {name}"
        if name == "test":  # its arguments are pytest's
            continue
        own = [action for action in _parser(name)._actions if action.dest not in from_django]
        positionals = [action for action in own if not action.option_strings]
        for action in own:
            if action.option_strings:
                takes = "flag" if action.nargs == 0 else "option"
                labels = [f"{takes} {spelling}" for spelling in action.option_strings]
            else:
                labels = [f"argument {positionals.index(action) + 1} {action.dest}"]
            for label in labels:
                yield f"command {name} {label}{_required(action.required)}"
                yield from (f"command {name} {label} = {choice}" for choice in action.choices or ())


def _parser(name):
    if name != "verify":
        return load_command_class(get_commands()[name], name).create_parser("consilium", name)
    # It is no Django command, and builds its parser only as it runs.
    with mock.patch.object(ArgumentParser, "parse_args", autospec=True, side_effect=SystemExit) as parse:
        try:
            cli._verify([])
        except SystemExit:
            return parse.call_args.args[0]


def pages():
    for address in _addresses(get_resolver().url_patterns, "/"):
        without_names = re.sub(r"<(\w+):\w+>", r"<\1>", address)
        yield f"{'health' if address.startswith('/health') else 'page'} {without_names}"


def _addresses(patterns, prefix):
    for pattern in patterns:
        address = f"{prefix}{pattern.pattern}"
        if isinstance(pattern, URLResolver):
            yield from _addresses(pattern.url_patterns, address)
        else:
            yield address


def api():
    for path, methods in v1.schema()["paths"].items():
        for method, operation in methods.items():
            route = f"api {method.upper()} {path}"
            yield route
            yield f"{route} operation {operation['operationId']}"
            for parameter in operation.get("parameters", ()):
                label = f"{route} {parameter['in']} {parameter['name']}"
                yield f"{label}{_required(parameter.get('required'))}"
                yield from _fields(parameter["schema"], label)
            for content in operation.get("requestBody", {}).get("content", {}).values():
                yield from _fields(content["schema"], f"{route} body ", is_sent=True)
            for status, reply in operation["responses"].items():
                # Every route's errors have the same shape.
                label = f"{route} reply {status} " if str(status).startswith("2") else "api error "
                for content in reply.get("content", {}).values():
                    yield from _fields(content["schema"], label)


def _fields(schema, label, is_sent=False):
    """Each field under a JSON schema by its dotted path, and each value that one is limited to."""
    if "$ref" in schema:
        schema = v1.schema()["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    for value in schema.get("enum", [schema["const"]] if "const" in schema else ()):
        yield f"{label} = {value}"
    for alternative in (*schema.get("anyOf", ()), *schema.get("allOf", ()), *schema.get("oneOf", ())):
        yield from _fields(alternative, label, is_sent)
    if "items" in schema:
        yield from _fields(schema["items"], f"{label}[]", is_sent)
    parent = label if label.endswith(" ") else f"{label}."
    if isinstance(schema.get("additionalProperties"), dict):
        yield from _fields(schema["additionalProperties"], f"{parent}*", is_sent)
    for name, field in schema.get("properties", {}).items():
        yield f"{parent}{name}{_required(is_sent and name in schema.get('required', ()))}"
        yield from _fields(field, f"{parent}{name}", is_sent)


def library():
    for module in map(import_module, LIBRARY_MODULES):
        for name in module.__all__:
            label, public = f"library {module.__name__}.{name}", getattr(module, name)
            yield label
            if inspect.isfunction(public):
                yield from (f"{label} {parameter}" for parameter in _parameters(public))
            elif inspect.isclass(public):
                yield from (f"{label}.{field}" for field in _class_fields(public))


def _parameters(function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values(), 1):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"parameter {position}"
        yield f"{place} {parameter.name}{_required(parameter.default is parameter.empty)}"


def _class_fields(cls):
    if issubclass(cls, Enum):
        return [f"{member.name} = {member.value}" for member in cls]
    if issubclass(cls, Exception):
        stored = vars(cls("a problem"))
    elif dataclasses.is_dataclass(cls):
        stored = [field.name for field in dataclasses.fields(cls)]
    else:
        stored = getattr(cls, "_fields", None) or inspect.get_annotations(cls)
    computed = inspect.getmembers(cls, lambda found: isinstance(found, property | functools.cached_property))
    return [name for name in (*stored, *dict(computed)) if not name.startswith("_")]


def entry_points():
    for entry_point in ENTRY_POINTS:
        module_name, _, attribute = entry_point.partition(":")
        # Read, and not imported: `reviewer.wsgi` would prepare a database.
        module = find_spec(module_name)
        if module and (not attribute or attribute in module.loader.get_code(module_name).co_names):
            yield f"entry point {entry_point}"
    project = tomllib.loads((folders.PACKAGE.parent / "pyproject.toml").read_text(encoding="utf-8"))
    for script, target in project["project"]["scripts"].items():
        yield f"entry point {script} = {target}"


def stored_keys():
    import_module("reviewer.work.tasks")
    import_module(settings.SESSION_ENGINE)
    keys = {
        "app label": [app.label for app in apps.get_app_configs() if app.name.startswith("reviewer.")],
        "session backend": [settings.SESSION_ENGINE],
        "task": [name for name in celery_app.tasks if not name.startswith("celery.")],
        "job kind": jobs.KINDS,
        "kind of work": kinds.KINDS,
        "call purpose": calls.PURPOSES,
        "event type": events.LABELS,
    }
    for what, found in keys.items():
        yield from (f"stored {what} {key}" for key in found)
