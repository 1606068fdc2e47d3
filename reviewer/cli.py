"""The `consilium` command."""

import io
import os
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

from reviewer import __version__, environment, folders

COMMANDS = {
    "demo": "Open the example project.",
    "serve": "Start the website. Unless REDIS_URL is set, it does the background work too.",
    "import_cases": "Load conversations, with or without rubrics.",
    "import_results": "Load a model's answers and a judge's verdicts.",
    "import_grades": "Load clinicians' grades.",
    "import_criteria": "Load criteria that many cases share.",
    "import_logs": "Load a chatbot's logs into the inbox.",
    "generate": "Have a model, or your own chatbot, answer the cases.",
    "try_chatbot": "Test a chatbot file: show what is sent and what is read.",
    "judge": "Have a model judge a run's answers.",
    "panel": "Make a judge whose verdict is the majority vote of other judges.",
    "remove_run": "Remove a run that has no answers.",
    "remove_judge": "Remove a judge that has given no verdict.",
    "physicians": "Make a reference run of HealthBench's physicians' answers.",
    "sample": "Start an audit: draw a sample of answers for clinicians to grade.",
    "top_up": "Draw more answers for an open audit.",
    "close_audit": "Close an audit, so that its grades are final, and print its receipt.",
    "try_judge": "Measure how well a judge agrees with an audit's clinicians.",
    "improve_judge": "Teach a new version of a judge with an audit's grades, and test it.",
    "lock_gate": "Make a gate: a release policy that cannot be changed afterwards.",
    "retire_gate": "Take a gate out of use.",
    "gate": "Apply a gate to a run. The exit code gives the decision.",
    "release": "Check a release: generate, judge, compare, ask clinicians, and apply a policy.",
    "compare": "Say what got worse between two runs, going by a judge's verdicts.",
    "trend": "Print the score, and chosen groups of cases and criteria, across releases.",
    "report": "Print the scores of a run, or the findings of an audit.",
    "export": "Write records, an audit's files, or the whole project's archive, to a file.",
    "import_archive": "Open a project's archive from another installation.",
    "verify": "Check an audit's bundle by computing its figures again. Needs no database.",
    "erase": "Erase a case's text, a person's identity, or a project.",
    "reset_link": "Make a link that sets a new password for an account.",
    "reset_second_factor": "Remove the second factor of an account, after a lost phone.",
    "setup_link": "Make the link that creates the first administrator.",
    "backup": "Copy the whole site to one file, even while it serves.",
    "restore": "Put a backup in place of the site's data.",
    "worker": "Run background work from Redis.",
    "beat": "Schedule the regular check for waiting and expired work, through Redis.",
    "test": "Run the tests, in a checkout. Arguments go to pytest.",
}


def main() -> None:
    _write_any_character()
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    if command in ("help", "-h", "--help") and len(sys.argv) <= 2:
        print("Usage: consilium COMMAND [--help]\n")
        print("\n".join(f"  {name:21}{purpose}" for name, purpose in COMMANDS.items()))
        return
    if command in ("version", "--version"):
        print(f"Consilium {__version__}")
        return
    if command == "test":
        sys.exit(_run_tests(sys.argv[2:]))

    if command == "verify":
        sys.exit(_verify(sys.argv[2:]))

    os.environ.pop("CONSILIUM_DEMO", None)
    if command == "demo":
        # The demo signs anyone in, so it must never reach a real database, broker or mailbox.
        folder = folders.data_folder() / "demo"
        for name in [name for name in os.environ if name.startswith("CONSILIUM_")] + [
            "DATABASE_URL",
            "DATABASE_URL_DIRECT",
            "REDIS_URL",
        ]:
            os.environ.pop(name, None)
        os.environ |= {"CONSILIUM_DATA": str(folder), "CONSILIUM_DEMO": "1"}
    if problems := environment.problems(os.environ):
        sys.exit("\n".join(problems))
    if command in ("backup", "restore") and (direct := os.environ.get("DATABASE_URL_DIRECT")):
        os.environ["DATABASE_URL"] = direct  # PostgreSQL's own programs do not work through a pooler
    try:
        if not environment.is_production(os.environ):  # which keeps nothing on a local disk
            folders.prepare_data_folder()
    except OSError as error:
        sys.exit(
            f"The data folder {folders.data_folder()} cannot be used: {error.strerror}. Set CONSILIUM_DATA."
        )

    from django.core.management import execute_from_command_line

    os.environ["DJANGO_SETTINGS_MODULE"] = "reviewer.settings"
    execute_from_command_line(["consilium", *sys.argv[1:]])


def _write_any_character() -> None:
    """Files and pipes get UTF-8. Windows would give them its local code page, which has no "−"."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def _verify(arguments: list[str]) -> int | str:
    """It is not a Django command, so that it makes no data folder and opens no database."""
    from benchmark.bundles.verification import verify
    from benchmark.formats.records import FormatError

    parser = ArgumentParser("consilium verify", description=COMMANDS["verify"])
    parser.add_argument("file", type=Path, help="the bundle's zip, or a folder that it was unzipped to")
    parser.add_argument(
        "--expect", action="append", default=[], metavar="HASH", help="a receipt that you kept"
    )
    options = parser.parse_args(arguments)
    try:
        found = verify(options.file if options.file.is_dir() else options.file.read_bytes(), options.expect)
    except OSError as error:
        return f"{options.file}: {error.strerror}."
    except FormatError as error:
        return _printable(str(error))
    lines = [
        f"{'ok    ' if check.holds else 'FAILED'} {check.name}: {check.detail}" for check in found.checks
    ]
    for heading, items in (
        ("The sample:", found.notes),
        ("Every draw in the project:", found.draws),
        ("What this does not show:", found.limits),
    ):
        if items:
            lines += ["", heading, *(f"  {item}" for item in items)]
    print("\n".join(map(_printable, lines)))
    if not found.holds:
        return "The bundle does not verify."
    print(f"\nThe bundle verifies. Its own receipt: {found.head}")
    if not options.expect:
        print(
            "Warning: without --expect, a record that was rewritten whole would verify too.", file=sys.stderr
        )
    return 0


def _printable(line: str) -> str:
    """A bundle comes from a stranger, whose names must not move the terminal's cursor."""
    return "".join(filter(str.isprintable, line))


def _run_tests(arguments: list[str]) -> int | str:
    root = folders.PACKAGE.parent
    if not (root / "manage.py").is_file():
        return "The tests are not part of an installed copy. Run `python manage.py test` in a checkout."
    variables = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    # The tests start the product hundreds of times, and each start would compile it afresh.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    return subprocess.call([sys.executable, "-m", "pytest", *arguments], cwd=root, env=variables)
