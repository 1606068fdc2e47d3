"""Whatever was released keeps working. `surface.txt` lists it, and `surface.py` lists what there is now."""

import subprocess
import sys
from pathlib import Path

import pytest

LIST = Path(__file__).with_name("surface.txt")
PRINT_LINES = (
    "import django; django.setup(); from tests.released import surface; print(*surface.lines(), sep='\\n')"
)


def listed():
    lines = LIST.read_text(encoding="utf-8").splitlines()
    return {line for line in lines if line and not line.startswith("#")}


@pytest.fixture(scope="module")
def present():
    """From a process of its own, where no other test has registered a key."""
    printed = subprocess.check_output([sys.executable, "-c", PRINT_LINES], cwd=LIST.parents[2], text=True)
    return set(printed.splitlines())


def fail_with(advice, lines):
    pytest.fail("\n".join([advice, "", *sorted(lines)]), pytrace=False)


def test_everything_that_was_released_is_still_there(present):
    gone = listed() - present
    if gone:
        fail_with(
            "Scripts, bookmarks or stored rows rely on these. Keep each working under its old name:", gone
        )


def test_everything_public_is_listed(present):
    new = present - listed()
    if new:
        fail_with(
            "These are public, and must be kept once released. Add them to tests/released/surface.txt:", new
        )
