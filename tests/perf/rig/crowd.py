"""Many clinicians at a real pace beside a judge, and how many of them a server holds."""

import math
import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

from tests import servers
from tests.perf.rig import sites
from tests.perf.rig.clinician import OneOfMany

PACE = 5  # seconds between one clinician's actions
TARGET = 300  # clinicians
STEP = 100  # capacity is found to the nearest so many
LIMIT = 250  # milliseconds, for 95% of actions
VERDICTS, GRADINGS = "runs_verdict", "audits_grading"


def spread(seconds):
    ordered = sorted(1000 * s for s in seconds)
    return {
        "p50": statistics.median(ordered),
        "p95": ordered[math.ceil(0.95 * len(ordered)) - 1],
        "max": ordered[-1],
    }


class Crowd:
    """Each clinician makes `saves` autosaves, and then submits."""

    def __init__(self, site, judge, seconds, saves):
        self.site, self.turns, self.saves = site, seconds // PACE, saves
        site.step("judge", judge, 8)
        self.people, self.begun, self.turns_taken = site.open_to_clinicians(OneOfMany), 0, 0
        stored = site.count(VERDICTS)
        servers.eventually(lambda: site.count(VERDICTS) > stored)

    def capacity(self):
        """A trial of the target, and then a search by halves. Returns each trial by its size."""
        trials, held, too_many, size = {}, 0, len(self.people) + STEP, TARGET
        while size > held:
            trials[size] = self.trial(size)
            print(f"({size} clinicians: {trials[size]})", file=sys.stderr)
            held, too_many = (size, too_many) if trials[size]["holds"] else (held, size)
            size = (held + too_many) // 2 // STEP * STEP
        return trials

    def trial(self, size):
        """An action is timed from when it was due, so that a slow server cannot slow the load down."""
        for person in self.people[self.begun : size]:
            person.begin()
        self.begun, site = max(self.begun, size), self.site
        verdicts, gradings, cpu = site.count(VERDICTS), site.count(GRADINGS), sites.cpu_seconds(site.server)
        times, submissions, late, errors, submitted = [], [], [], [], []
        start, own_cpu = time.perf_counter() + 1, time.process_time()

        def work(number):
            person, offset = self.people[number], random.Random(number).uniform(0, PACE)
            for turn in range(self.turns):
                due = start + offset + turn * PACE
                time.sleep(max(0, due - time.perf_counter()))
                if size != TARGET and len(late) > 0.05 * size * self.turns:
                    return  # it has failed, whatever comes next
                submits = (number + self.turns_taken + turn) % (self.saves + 1) == self.saves
                try:
                    if submits:
                        person.submit()
                        submitted.append(number)
                    else:
                        person.autosave()
                except (OSError, HTTPException, AssertionError, TypeError) as error:
                    errors.append(error)
                    print(f"An action failed: {error!r}", file=sys.stderr)
                times.append(took := time.perf_counter() - due)
                if submits:
                    submissions.append(took)
                if 1000 * took >= LIMIT:
                    late.append(took)

        with ThreadPoolExecutor(size) as pool:
            list(pool.map(work, range(size)))
        self.turns_taken += self.turns
        found = spread(times) | {
            "actions": len(times),
            "submitting": spread(submissions)["p95"],
            "cpu": 1000 * (sites.cpu_seconds(site.server) - cpu) / len(times),
            "own_cpu": 1000 * (time.process_time() - own_cpu) / len(times),
            "errors": len(errors) + abs(site.count(GRADINGS) - gradings - len(submitted)),
            "verdicts": (site.count(VERDICTS) - verdicts) / (time.perf_counter() - start),
        }
        holds = not found["errors"] and found["p95"] < LIMIT and found["verdicts"] > 0
        return {name: round(value, 1) for name, value in found.items()} | {"holds": holds}
