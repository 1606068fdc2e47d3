"""How long a manager's heavy jobs keep a clinician waiting: `python -m tests.perf.waits [JOB…]`.

Clinicians take turns to save and submit over HTTP while each job runs. On PostgreSQL, the project's lock is
asked for too, as it is for someone whose queue is empty. It exits with 1 if a wait is too long.
"""

import argparse
import itertools
import signal
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.perf.rig import sites
from tests.perf.rig.manager_jobs import JOBS, Desk

TARGET = 2  # seconds
WORKING = 40  # of the study's clinicians. The others' work is left for files of grades.
PAUSE = 0.2


@contextmanager
def at_work(clinicians, lock_project):
    """Yields the list that gathers each action's seconds."""
    waits, done, errors = [], threading.Event(), []

    def work():
        for clinician in itertools.cycle(clinicians):
            for act in (clinician.autosave, clinician.submit, lock_project):
                if done.wait(PAUSE):
                    return
                began = time.perf_counter()
                try:
                    act()
                except Exception as error:
                    errors.append(error)
                    return
                waits.append(time.perf_counter() - began)

    for clinician in clinicians:
        clinician.begin()
    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield waits
    finally:
        done.set()
        thread.join()
    if errors:
        raise errors[0]


def measure(site, size, names):
    clinicians = site.open_to_clinicians()[:WORKING]
    desk, worst = Desk(site, clinicians[0].site, size), 0

    def lock_project():
        if url := site.environment.get("DATABASE_URL"):
            with psycopg.connect(url) as connection:
                connection.execute("SELECT 1 FROM projects_project WHERE slug = 'study' FOR NO KEY UPDATE")

    for name in names:
        steps = JOBS[name](desk)
        next(steps)
        with at_work(clinicians, lock_project) as waits:
            began = time.perf_counter()
            next(steps, None)
            took = time.perf_counter() - began
        worst = max(worst, *waits)
        print(
            f"{name:<18}{took:7.1f} s{len(waits):6} actions, worst {max(waits):5.2f} s",
            flush=True,
        )
    return worst


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--cases", type=int, default=12_150)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the generated study")
    asked = parser.parse_args()
    design = sites.Design(asked.cases, clinicians=80, drawn=asked.cases)
    with tempfile.TemporaryDirectory() as folder:
        cache = asked.cache or Path(folder)
        if asked.postgres:
            with sites.postgres(design, cache) as url, sites.empty(DATABASE_URL=url) as site:
                return measure(site, asked.cases, asked.jobs or JOBS)
        with sites.embedded(design, cache) as site:
            return measure(site, asked.cases, asked.jobs or JOBS)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    sys.exit(main() > TARGET)
