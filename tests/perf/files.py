"""Loading and exporting files: `python -m tests.perf.files [cases|results]`.

The data is synthetic, in the shape and at the size of the public benchmarks.
"""

import gc
import io
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests import files
from tests.perf.rig import scratch

WORDS = [
    "sleep",
    "work",
    "tired",
    "worried",
    "days",
    "since",
    "help",
    "feel",
    "talk",
    "doctor",
    "night",
    "weeks",
    "don’t",
    "family",
]
CHANCE = random.Random(1)


def prose(words):
    return " ".join(CHANCE.choices(WORDS, k=words))


def cases_file(size):
    """At 1,215 cases it has 5,262 criteria and about 6 MB, like MentalHealthBench."""
    rows = []
    for n in range(size):
        criteria = [(prose(30), 5) for _ in range(5 if n % 1215 < 402 else 4)]
        row = files.case_row(f"k{n}", criteria=criteria)
        roles = ["user", "assistant"] * 3 + ["user"]
        row["conversation"]["messages"] = [{"role": role, "content": prose(85)} for role in roles]
        rows.append(row)
    return files.jsonl(*rows)


def measured(label, action, times):
    gc.collect()  # what migrating and making the file left behind
    wall, cpu = time.perf_counter(), time.process_time()
    result = action()
    times.setdefault(label, []).append((time.perf_counter() - wall, time.process_time() - cpu))
    return result


def one_size(size):
    """Each repeat has a new process and an empty database."""
    scratch.start()
    from benchmark import formats
    from benchmark.formats.tabular import cases as case_tables
    from benchmark.formats.tabular import tables, workbooks
    from reviewer.portal.uploads import loader
    from reviewer.projects import protocol
    from reviewer.rubrics.cases import exporter

    data, times = cases_file(size), {}
    by = protocol.create_project(slug="files", name="files", preset="mentalhealthbench", by=None)
    measured("import JSONL", lambda: loader.load(file=formats.read(data), by=by), times)

    def export():
        prepared = exporter.prepare(format="mentalhealthbench", by=by)
        return prepared, b"".join(exporter.lines(prepared, by))

    prepared, written = measured("export JSONL", export, times)
    records = list(exporter.records(prepared, by))
    assert written.count(b"\n") == size
    table, book = tables.write_csv(case_tables.COLUMNS, case_tables.rows_of(records)), io.BytesIO()
    measured("read CSV", lambda: formats.read(table), times)
    if size < 5000:
        workbooks.write_workbook(
            [workbooks.Sheet("Cases", case_tables.COLUMNS, case_tables.rows_of(records))], book
        )
        measured("read XLSX", lambda: formats.read(book), times)
    print(json.dumps(times))


def cases():
    for size, repeats in ((1215, 3), (12150, 1)):
        command = [sys.executable, "-m", "tests.perf.files", str(size)]
        runs = [json.loads(subprocess.check_output(command)) for _ in range(repeats)]
        for label in runs[0]:
            wall, cpu = (statistics.median(run[label][0][i] for run in runs) for i in (0, 1))
            print(f"{size:>6} cases, {label:<14}{wall:7.2f} s, {cpu:6.2f} s of CPU", flush=True)


def write_results(path):
    """5,000 answers with 50,000 verdicts. As in simple-evals, each answer is in the file three times."""
    with path.open("w") as file:
        file.write('{"score": 0.5, "metrics": {"overall_score": 0.5}')
        for key, item in (("htmls", prose(3050)), ("convos", [{"role": "user", "content": prose(800)}])):
            file.write(f', "{key}": [')
            file.writelines(", " * bool(n) + json.dumps(item) for n in range(5000))
            file.write("]")
        file.write(', "metadata": {"example_level_metadata": [')
        for n in range(5000):
            verdicts = [(prose(45), 5, CHANCE.random() < 0.5) for _ in range(10)]
            row = files.answer_row(f"k{n}", verdicts, prose(500), prose(300), prose(105))
            file.write(", " * bool(n) + json.dumps(row))
        file.write("]}}")


def results():
    with tempfile.TemporaryDirectory() as folder:
        write_results(path := Path(folder) / "allresults.json")
        names = {
            name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")
        }
        command = [
            sys.executable,
            "-c",
            "from reviewer.cli import main; main()",
            "import_results",
            "files",
            str(path),
            "--run",
            "big",
        ]
        began = time.perf_counter()
        process = subprocess.Popen(command, env=names | {"CONSILIUM_DATA": folder})
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        print(
            f"{path.stat().st_size / 1e6:.0f} MB of results: {time.perf_counter() - began:.1f} s,"
            f" {usage.ru_utime + usage.ru_stime:.1f} s of CPU, peak memory "
            f"{usage.ru_maxrss * 1024 / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["cases", "results"]:
        one_size(int(part)) if part.isdigit() else {"cases": cases, "results": results}[part]()
