"""Measure the product against its targets for speed, through real processes, and print a Markdown table."""

import argparse
import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

from tests import servers
from tests.perf import measures
from tests.perf.rig import crowd, sites

FULL_SIZE = sites.Design(cases=1215, clinicians=80, drawn=1215)
TENFOLD = sites.Design(cases=12150, clinicians=80, drawn=12150)
CROWDED = sites.Design(cases=1215, clinicians=900, drawn=4860)
MEASURES = ("grading", "browser", "tenfold", "start", "sqlite", "postgres", "queries", "workers")
SUBMIT = "submit a grade and receive the next item"


class Benchmark(ExitStack):
    """Each measure yields rows: what was measured, the target, the result, and whether the target is met."""

    def __init__(self, options):
        super().__init__()
        self.options = options

    @functools.cached_property
    def full_size(self):
        return measures.grading(FULL_SIZE, self.options.cache)

    @functools.cached_property
    def database(self):
        return self.enter_context(sites.postgres(CROWDED, self.options.cache))

    @functools.cached_property
    def potato(self):
        return _peer(self.options.potato)

    def grading(self):
        studio, own, potato = _peer(self.options.label_studio), self.full_size, self.potato
        for name, times, theirs in (
            ("Label Studio", 4, studio and studio["submit_ms"]["p50"] + studio["next_task_ms"]["p50"]),
            ("Potato", 2, potato and potato["first_100"]["both_ms"]["p50"]),
        ):
            result = f"{own['p50']:.1f} ms ({own['cpu']:.0f} of the server's CPU)"
            result += f" against {theirs:.1f} ms: {theirs / own['p50']:.1f} times" if theirs else ""
            yield SUBMIT, f"{times} times as fast as {name}", result, theirs and theirs >= times * own["p50"]
        weight = own["weight"] / 1000
        yield "JavaScript and CSS of a work page", "under 100 KB", f"{weight:.0f} KB", weight < 100
        theirs = studio and studio["memory_labelling_mib"]["rss"]
        yield (
            "embedded server's memory while grading",
            "under half of Label Studio's",
            f"{own['memory']:.0f} MiB" + (f" against {theirs} MiB" if theirs else ""),
            theirs and own["memory"] < theirs / 2,
        )

    def browser(self):
        theirs = self.potato and self.potato["page"]["click_next_to_ready_ms"]["p50"]
        own = measures.key_press(FULL_SIZE, self.options.cache)["p50"]
        result = f"{own:.0f} ms" + (f" against {theirs:.0f} ms: {theirs / own:.1f} times" if theirs else "")
        yield (
            "key press to next page ready, in Chromium",
            "faster than Potato",
            result,
            theirs and own < theirs,
        )

    def tenfold(self):
        large, own = measures.grading(TENFOLD, self.options.cache), self.full_size
        ratio = large["p50"] / own["p50"]
        result = f"{large['p50']:.1f} ms against {own['p50']:.1f} ms: {ratio:.2f} times"
        yield f"{SUBMIT}, at ten times the size", "at most 1.5 times as long", result, ratio <= 1.5

    def start(self):
        seconds = measures.first_start()
        yield "first start to first page", "under 5 s", f"{seconds:.1f} s", seconds < 5

    def sqlite(self):
        given = self.options
        yield from _crowd(
            "SQLite", measures.crowd_on_sqlite(CROWDED, given.cache, given.seconds, given.saves)
        )

    def postgres(self):
        given = self.options
        trials = measures.crowd_on_postgres(self.database, given.seconds, given.saves, given.processes)
        yield from _crowd(f"PostgreSQL, with web processes set to {given.processes}", trials)

    def queries(self):
        command = [sys.executable, "-m", "pytest", "-q", "-n0", "tests/web/test_query_counts.py"]
        failed = subprocess.call(command, cwd=servers.ROOT, stdout=sys.stderr)
        result = "the test fails" if failed else "the same at both sizes"
        yield "any list or report", "a fixed number of queries", result, not failed

    def workers(self):
        found = [measures.judging(self.database, workers) for workers in (1, 2, 4)]
        yield (
            "judging with 1, 2 and 4 workers on Redis",
            "grows until the CPU or the provider is the limit",
            "; ".join(f"{f['rate']:.0f} a second (CPU {f['cpu']:.0%})" for f in found),
            all(
                more["rate"] > 1.1 * fewer["rate"] or max(more["cpu"], more["provider"]) > 0.9
                for fewer, more in pairwise(found)
            ),
        )


def _peer(command):
    if not command:
        return None
    return json.loads(subprocess.check_output(command, shell=True))


def _crowd(database, trials):
    found = trials[crowd.TARGET]
    yield (
        f"{crowd.TARGET} clinicians beside a judge, on {database}",
        f"no errors, p95 under {crowd.LIMIT} ms",
        f"{found['errors']} errors in {found['actions']} actions; median {found['p50']:.0f} ms,"
        f" p95 {found['p95']:.0f} ms ({found['submitting']:.0f} for submissions),"
        f" slowest {found['max']:.0f} ms; {found['verdicts']:.0f} verdicts a second;"
        f" {found['cpu']:.0f} ms of the server's CPU an action",
        found["holds"],
    )
    held = max((size for size, trial in trials.items() if trial["holds"]), default=0)
    tried = ", ".join(f"{trial['p95']:.0f} ms with {size}" for size, trial in sorted(trials.items()))
    result = f"{held}{' or more' if held == CROWDED.clinicians else ''}; p95 was {tried}"
    yield (
        f"the most clinicians that meet that, on {database}",
        f"{crowd.TARGET}",
        result,
        held >= crowd.TARGET,
    )


def main():
    parser = argparse.ArgumentParser("python -m tests.perf", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=MEASURES, default=MEASURES)
    add("--skip", nargs="+", choices=MEASURES, default=())
    add(
        "--label-studio", metavar="COMMAND", help="a shell command that prints Label Studio's figures as JSON"
    )
    add("--potato", metavar="COMMAND", help="likewise, for Potato")
    add(
        "--seconds",
        type=int,
        default=30,
        choices=range(10, 65, 5),
        metavar="N",
        help="of each trial of a crowd; 10 to 60, in fives",
    )
    add("--saves", type=int, default=11, metavar="N", help="autosaves for each submission")
    add("--processes", default="auto", metavar="N", help="of the web server on PostgreSQL")
    add("--cache", type=Path, metavar="FOLDER", help="keep the generated studies here for the next run")
    options, all_met = parser.parse_args(), True
    print(f"{os.cpu_count()} cores, with a load of {os.getloadavg()[0]:.1f} at the start.\n")
    print("| Measure | Target | Result | Met |\n|---|---|---|---|", flush=True)
    with Benchmark(options) as benchmark:
        options.cache = options.cache or Path(benchmark.enter_context(tempfile.TemporaryDirectory()))
        for name in (name for name in MEASURES if name in options.only and name not in options.skip):
            began = time.perf_counter()
            try:
                rows = list(getattr(benchmark, name)())
            except (AssertionError, OSError, subprocess.SubprocessError) as error:
                rows = [(name, "", f"could not be measured: {error!r:.300}", False)]
            for *cells, met in rows:
                verdict = {True: "yes", False: "**no**", None: "peer not run"}[met]
                print(f"| {' | '.join(cells)} | {verdict} |", flush=True)
                all_met &= met is not False
            print(f"({name} took {time.perf_counter() - began:.0f} s)", file=sys.stderr)
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
