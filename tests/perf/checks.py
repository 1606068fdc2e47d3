"""How long a check and an import keep another writer waiting: `python -m tests.perf.checks [CASES]`."""

import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests import files
from tests.perf.files import cases_file, prose

CLI = [sys.executable, "-c", "from reviewer.cli import main; main()"]


def _cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(label, folder, *arguments):
    """Run a command, while this process asks for SQLite's write lock 20 times a second."""
    names = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
    began, cpu, longest = time.perf_counter(), _cpu_of_children(), 0.0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*CLI, *map(str, arguments)], env=names | {"CONSILIUM_DATA": folder}, **quiet)
    if not label:
        assert process.wait() == 0
        return
    writer = sqlite3.connect(Path(folder) / "consilium.sqlite3", timeout=600, isolation_level=None)
    while process.poll() is None:
        asked = time.perf_counter()
        writer.execute("BEGIN IMMEDIATE")
        longest = max(longest, time.perf_counter() - asked)
        writer.execute("ROLLBACK")
        time.sleep(0.05)
    writer.close()
    assert process.returncode == 0
    took, cpu = time.perf_counter() - began, _cpu_of_children() - cpu
    print(f"{label:<16}{took:6.1f} s, {cpu:5.1f} s of CPU; a writer waited {longest:7.3f} s", flush=True)


def results_file(size):
    """Each answer makes its case, and has five verdicts."""
    verdicts = ([(prose(30), 5, (n + i) % 3 > 0) for i in range(5)] for n in range(size))
    return files.results(
        *(files.answer_row(f"r{n}", some, prose(200), prose(85)) for n, some in enumerate(verdicts))
    )


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 10_000
    for kind, data, options in (("cases", cases_file, []), ("results", results_file, ["--run", "run"])):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder) / "file").write_bytes(data(size))
            measure("", folder, "migrate")
            measure(f"check {kind}", folder, f"import_{kind}", "study", path, *options, "--dry-run")
            measure(f"import {kind}", folder, f"import_{kind}", "study", path, *options)
