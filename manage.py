#!/usr/bin/env python3
"""The `consilium` command, run from a checkout. It sets up `.venv` first if a dependency is missing."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CONSTRAINTS = ROOT / "deploy" / "constraints.txt"


def requirements(testing: bool) -> list[str]:
    import tomllib  # after the check of Python's version

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [*project["dependencies"], *(project["optional-dependencies"]["test"] if testing else [])]


def are_installed(wanted: list[str]) -> bool:
    """Whether this interpreter has each requirement, at its pinned version."""
    from importlib import metadata

    pins = {line.split(" ")[0] for line in CONSTRAINTS.read_text(encoding="utf-8").splitlines()}
    # One that only some Pythons need is installed with the others, and is not looked for.
    names = [re.split(r"[^\w.-]", line)[0].replace(".", "-") for line in wanted if ";" not in line]
    try:
        return all(f"{name}=={metadata.version(name)}" in pins for name in names)
    except metadata.PackageNotFoundError:
        return False


def run(*command: object) -> None:
    if subprocess.call([str(part) for part in command], stdout=sys.stderr, cwd=ROOT):
        sys.exit(f"Setting up {VENV} failed: see above. Run the same command to try again.")


def enter_venv() -> None:
    if not PYTHON.exists():
        print(f"Creating {VENV} for Consilium's dependencies.", file=sys.stderr)
        run(sys.executable, "-m", "venv", "--clear", "--without-pip", VENV)
    command = [str(PYTHON), str(ROOT / "manage.py"), *sys.argv[1:]]
    if os.name == "nt":  # where exec would return to the prompt at once
        # Ctrl-C reaches the child too. Interrupted, `call` would kill it before it had stored its calls.
        signal.signal(signal.SIGINT, lambda number, frame: None)
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


def install(wanted: list[str]) -> None:
    print(f"Installing the pinned dependencies into {VENV}. This happens once.", file=sys.stderr)
    # A relative path, because uv splits this option at spaces.
    arguments = ["install", "--quiet", "--constraint", CONSTRAINTS.relative_to(ROOT), *wanted]
    if uv := shutil.which("uv"):
        run(uv, "pip", *arguments, "--compile-bytecode", "--python", PYTHON)
    else:
        run(PYTHON, "-m", "ensurepip")
        run(PYTHON, "-m", "pip", *arguments)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Consilium needs Python 3.11 or later.")
    wanted = requirements(testing=sys.argv[1:2] == ["test"])
    if not are_installed(wanted):
        if Path(sys.prefix).resolve() != VENV.resolve():
            enter_venv()
        install(wanted)
        import importlib

        importlib.invalidate_caches()

    from reviewer import cli

    cli.main()


if __name__ == "__main__":
    main()
