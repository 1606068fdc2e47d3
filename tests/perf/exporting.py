"""Time and memory of each export, and of an archive: `python -m tests.perf.exporting [CASES]`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.perf.rig import scratch

# A fresh process for each, so that its peak memory is its own. The clock starts once it is ready to work.
CHILD = """
import re, sys, time, django
django.setup()
from django.core.management import call_command, load_command_class
from reviewer.portal.ops import database
command = load_command_class("reviewer.portal", sys.argv[2])
database.prepare()
began = time.perf_counter()
call_command(command, *sys.argv[3:], stdout=sys.stderr)
took = time.perf_counter() - began
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024
print(f"{sys.argv[1]:<32}{took:8.2f} s{peak:6d} MB")
"""


def measure(label, *arguments, **environment):
    command = [sys.executable, "-c", CHILD, label, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    print(done.stdout, end="", flush=True)


if __name__ == "__main__":
    scratch.start()

    from tests import files
    from tests.perf.rig import full_size
    from tests.study import Study

    study, rows = Study(), list(full_size.cases(int(sys.argv[1]) if sys.argv[1:] else full_size.CASES))
    study.load(files.jsonl(*rows))
    study.load(full_size.results(rows, 1), run="run")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "out"
        for what in ("cases", "verdicts"):
            for format in ("jsonl", "csv", "xlsx"):
                measure(
                    f"{what} as {format}", "export", "study", what, "--format", format, "--output", output
                )
        measure("writing the archive", "export", "study", "archive", "--output", output)
        measure("importing it", "import_archive", output, CONSILIUM_DATA=folder)
