"""Test data that is kept outside the project, because its authors ask that it not be republished."""

import json
import os
from pathlib import Path
from typing import Any

import pytest


def sample(name: str) -> Path:
    return _located("CONSILIUM_SAMPLES", "the folder of sample files") / name


def worked_examples() -> dict[str, Any]:
    path = _located("CONSILIUM_WORKED_EXAMPLES", "the file of worked examples")
    return json.loads(path.read_text(encoding="utf-8"))


def _located(variable: str, what: str) -> Path:
    if not os.environ.get(variable):
        pytest.skip(f"Set {variable} to {what}.")
    return Path(os.environ[variable])
