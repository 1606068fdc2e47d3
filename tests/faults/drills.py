"""Each drill breaks one thing and puts it back. `perform` gives it its load, and checks what is left."""

import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing

import redis

from tests.faults import checks
from tests.faults.clinicians import Clinician, Witness
from tests.faults.rigs import SWEEP_SECONDS, Embedded, Production
from tests.provider import Provider
from tests.servers import eventually

OUTAGE = SWEEP_SECONDS + 1  # so that at least one sweep falls inside it
PATIENCE = 60
BULK_ROWS = """SELECT count(DISTINCT p.id), count(v.id) FROM projects_project p
    LEFT JOIN runs_verdict v ON v.project_id = p.id WHERE slug NOT IN ('study', 'idle')"""


def _kill(name):
    def drill(rig):
        rig.kill(name)
        time.sleep(1)
        rig.launch(name)

    return drill


def _restart_redis(rig):
    rig.redis.close()
    time.sleep(OUTAGE)
    rig.start_redis()


def _flush_redis(rig):
    """Over and over, since a queue is empty most of the time and one flush would seldom lose a message."""
    until = time.monotonic() + OUTAGE
    with redis.Redis.from_url(rig.environment["REDIS_URL"]) as client:
        while time.monotonic() < until:
            client.flushall()
            time.sleep(0.005)


def _restart_postgres(rig):
    rig.postgres.crash()
    time.sleep(OUTAGE)
    rig.postgres.start()


def _fill_disk(rig):
    with rig.full_disk():
        time.sleep(20)  # longer than a job's lease


def _back_up(rig):
    """One backup is killed as it copies. The next must prove itself, and clear up after the first."""
    (folder := rig.folder / "safe").mkdir()
    killed = rig.start("backup", folder)
    eventually(lambda: any(folder.iterdir()))
    killed.kill()
    killed.wait()
    done = rig.run("backup", folder)
    assert done.returncode == 0, done.stderr
    assert [str(path) for path in folder.iterdir()] == done.stdout.split()


def _kill_large_jobs(rig):
    """An import, an erasure and an archive's import each die while they write. None may leave a part."""

    def kill(job):
        done = rig.run(
            "shell", "-c", f"from tests.faults.inside import die_in; die_in({job!r}, {str(rig.folder)!r})"
        )
        assert done.returncode == -signal.SIGKILL, done.stderr

    def succeed(*command):
        done = rig.run(*command)
        assert done.returncode == 0, done.stderr

    def is_gone():
        return rig.sql(BULK_ROWS) == [(0, 0)]

    kill("import")
    assert is_gone()
    succeed("import_results", "bulk", rig.folder / "results.json", "--run", "run")
    whole = rig.sql(BULK_ROWS)
    succeed("export", "bulk", "archive", "--output", rig.folder / "bulk.zip")
    for job in ("erasure", "archive"):
        kill(job)
        assert "There is no project" in rig.run("report", "bulk", "--run", "run").stderr
        rig.sql("UPDATE work_job SET due_at = ? WHERE kind = 'erase_project'", rig.now())  # not in a minute
        eventually(is_gone)  # by the sweep
    succeed("import_archive", rig.folder / "bulk.zip")
    assert rig.sql(BULK_ROWS) == whole
    succeed("erase", "bulk", "--everything", "bulk")


def _hold_the_lock(rig):
    """For longer than the server waits for it. Those time-outs must leave no thread stuck."""
    with closing(sqlite3.connect(rig.data / "consilium.sqlite3", timeout=30, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        time.sleep(70)


# The rig, the drill, and whether clinicians must meet failures (or else must meet none).
DRILLS = {
    "web": (Production, _kill("serve"), True),
    "worker": (Production, _kill("worker1"), False),
    "redis-restart": (Production, _restart_redis, False),
    "redis-flush": (Production, _flush_redis, False),
    "postgres": (Production, _restart_postgres, True),
    "backup": (Production, _back_up, False),
    "lock": (Embedded, _hold_the_lock, True),
    "embedded-backup": (Embedded, _back_up, False),
    "embedded": (Embedded, _kill("serve"), True),
    "disk": (Embedded, _fill_disk, True),
    # Each on a fresh rig, since they last long enough to use up much of the clinicians' work.
    "large-jobs": (Production, _kill_large_jobs, False),
    "embedded-large-jobs": (Embedded, _kill_large_jobs, False),
}
SHARDS = """SELECT count(*) FROM runs_lane l JOIN runs_operation o ON o.id = operation_id
    WHERE o.state = 'running' AND NOT is_done AND (seen_at IS NULL OR seen_at < ?)"""
IDLE = """SELECT a.id FROM work_assignment a JOIN projects_project p ON p.id = project_id
    WHERE slug = 'idle' AND state = 'held' ORDER BY a.id"""


def _first_times(tests):
    """The seconds until each first held, or `None` if it never did."""
    began, times = time.monotonic(), dict.fromkeys(tests)
    while None in times.values() and time.monotonic() < began + PATIENCE:
        for name, test in tests.items():
            if times[name] is None and test():
                times[name] = time.monotonic() - began
        time.sleep(0.25)
    return times


def _resumption(rig, witness):
    mended, now, before = time.monotonic(), rig.now(), rig.sql(IDLE)
    rig.sql("UPDATE work_assignment SET expires_at = ?, reminded_at = ? WHERE id = ?", now, now, before[0][0])
    return _first_times(
        {
            "submissions": lambda: witness.times[-1] > mended,
            "routing": lambda: len(held := rig.sql(IDLE)) == len(before) and held != before,
            "judging": lambda: rig.sql(SHARDS, now) == [(0,)],
        }
    )


def perform(name, rig):
    _, drill, is_felt = DRILLS[name]
    witness = Witness()
    people = [Clinician(rig.address, cookies, witness, f"{name}{n}") for n, cookies in enumerate(rig.cookies)]
    with Provider() as provider:
        provider.delay = 0.6
        rig.ask("judge", name, provider.url)
        began = rig.now()
        eventually(lambda: provider.requests and rig.sql(SHARDS, began) == [(0,)])
        try:
            for person in people:
                person.start()
            eventually(lambda: len(witness.times) >= 2 * len(people) or witness.complaints)
            witness.submitting.clear()
            witness.submitting.wait(10)
            time.sleep(0.02)  # so that the fault meets a submission on its way
            drill(rig)
            resumed = _resumption(rig, witness)
            provider.delay = 0
        finally:
            for person in people:
                person.finish.set()
            for person in people:
                person.join(15)
                person.abandon.set()
        unfinished = "SELECT count(*) FROM runs_operation WHERE state != 'done'"
        resumed |= _first_times({"the judge run": lambda: rig.sql(unfinished) == [(0,)]})

    rig.acknowledged |= witness.acknowledged  # those of earlier drills must outlast this one too
    evidence = rig.ask("records", name), rig.acknowledged, len(provider.requests)
    found = checks.findings(*evidence)
    problems = [f"{what}: {count}" for what, count in found.items() if count]
    problems += [f"{complaint} (x{count})" for complaint, count in Counter(witness.complaints).items()]
    problems += [f"Did not resume in {PATIENCE} s: {what}." for what, took in resumed.items() if took is None]
    problems += [f"{what} ended." for what, process in rig.processes.items() if process.poll() is not None]
    problems += [f"This check cannot fail: {check}." for check in checks.blind_spots(*evidence)]
    if bool(witness.failures) != is_felt:
        problems.append(f"Clinicians met {len(witness.failures)} failures.")
    figures = {
        "acknowledged": len(witness.acknowledged),
        "lost": found["lost"] + found["changed"],
        "doubled": found["doubled"] + found["verdicts doubled"] + found["slots held twice"],
        "failed requests": len(witness.failures),
        "longest reply (s)": f"{max(witness.waits):.1f}",
        "calls repeated": len(provider.requests) - len(evidence[0]["verdicts"]),
        **{
            f"{what} (s)": "never" if resumed[what] is None else f"{resumed[what]:.1f}"
            for what in ("submissions", "routing", "judging")
        },
    }
    return figures, problems
