"""The measures of `python -m tests.perf`. Each returns its figures, and judges none of them."""

import math
import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import redis
import requests

from tests import servers
from tests.perf.rig import sites

WARM_UP, ROUNDS = 5, 100  # as the peers' scripts have
PACE = 2  # seconds between one clinician's actions
VERDICTS, GRADINGS = "runs_verdict", "audits_grading"


def _spread(seconds):
    ordered = sorted(1000 * s for s in seconds)
    return {
        "p50": statistics.median(ordered),
        "p95": ordered[math.ceil(0.95 * len(ordered)) - 1],
        "max": ordered[-1],
    }


def _wait_until_quiet(process):
    """For the sweep that a server makes as it starts."""

    def is_quiet():
        before = sites.cpu_seconds(process)
        time.sleep(0.5)
        return sites.cpu_seconds(process) - before < 0.05

    servers.eventually(is_quiet, 120)


def grading(cases, cache):
    """Clinicians take turns, so that one request is under way at a time."""
    with sites.embedded(cases, cache) as site:
        people, times = site.open_to_clinicians()[:10], []
        for person in people:
            person.begin()
        _wait_until_quiet(site.server)
        for n in range(WARM_UP + ROUNDS):
            if n == WARM_UP:
                cpu = sites.cpu_seconds(site.server)
            began = time.perf_counter()
            people[n % len(people)].submit()
            times.append(time.perf_counter() - began)
        assert site.count(GRADINGS) == len(times)
        return _spread(times[WARM_UP:]) | {
            "cpu": 1000 * (sites.cpu_seconds(site.server) - cpu) / ROUNDS,
            "memory": sites.memory(site.server),
            "weight": people[0].weight(),
        }


def first_start():
    """From the command, with no data folder yet, to the page that creates the administrator."""
    with sites.empty() as site, requests.Session() as http:
        http.trust_env, began = False, time.perf_counter()
        address = site.serve()
        link = servers.eventually(
            lambda: [word for word in site.output("serve").split() if word.startswith(f"{address}/setup")]
        )
        http.get(link[0], timeout=60).raise_for_status()
        return time.perf_counter() - began


def _crowd(site, seconds, saves):
    """Each clinician makes `saves` autosaves, and then submits. An action is timed from when it was due."""
    people = site.open_to_clinicians()
    for person in people:
        person.begin()
    stored = site.count(VERDICTS)
    servers.eventually(lambda: site.count(VERDICTS) > stored)
    stored, start = site.count(VERDICTS), time.perf_counter() + 0.5
    times, errors, submitted, cpu = [], [], [], sites.cpu_seconds(site.server)

    def work(number):
        person, offset = people[number], random.Random(number).uniform(0, PACE)
        for turn in range(seconds // PACE):
            due = start + offset + turn * PACE
            time.sleep(max(0, due - time.perf_counter()))
            try:
                if (number + turn) % (saves + 1) == saves:
                    person.submit()
                    submitted.append(number)
                else:
                    person.autosave()
            except (requests.RequestException, AssertionError, TypeError) as error:
                errors.append(error)
                print(f"An action failed: {error!r}", file=sys.stderr)
            times.append(time.perf_counter() - due)

    with ThreadPoolExecutor(len(people)) as pool:
        list(pool.map(work, range(len(people))))
    return _spread(times) | {
        "actions": len(times),
        "cpu": 1000 * (sites.cpu_seconds(site.server) - cpu) / len(times),
        "errors": len(errors) + abs(site.count(GRADINGS) - len(submitted)),
        "verdicts": (site.count(VERDICTS) - stored) / (time.perf_counter() - start),
    }


def crowd_on_sqlite(cases, cache, seconds, saves):
    """The sweep's period is the measure's length, so that one sweep falls within it."""
    with sites.provider(8) as url, sites.embedded(cases, cache, CONSILIUM_SWEEP_SECONDS=str(seconds)) as site:
        site.step("judge", url, 8)
        return _crowd(site, seconds, saves)


def crowd_on_postgres(database, seconds, saves):
    with (
        sites.provider(8) as url,
        servers.redis() as broker,
        sites.empty(DATABASE_URL=database, REDIS_URL=broker, CONSILIUM_SWEEP_SECONDS=str(seconds)) as site,
    ):
        site.start("worker")
        site.start("beat")
        site.step("judge", url, 8)
        return _crowd(site, seconds, saves)


def judging(database, workers, concurrency=256, seconds=6):
    """Verdicts stored a second, and the shares that this takes of the provider's limit and of the CPU."""
    with (
        sites.provider(concurrency) as url,
        servers.redis() as broker,
        redis.Redis.from_url(broker) as queue,
        sites.empty(DATABASE_URL=database, REDIS_URL=broker) as site,
    ):
        started = [site.start("worker", "--lanes", 1) for _ in range(workers)]
        servers.eventually(lambda: queue.info("clients")["blocked_clients"] >= 2 * workers)  # two pools each
        before = site.count(VERDICTS)
        site.step("judge", url, concurrency)
        servers.eventually(lambda: site.count(VERDICTS) > before)
        time.sleep(2)  # until every shard has its share of the concurrency
        before, began, idle = site.count(VERDICTS), time.perf_counter(), sites.idle_seconds()
        time.sleep(seconds)
        stored, took = site.count(VERDICTS) - before, time.perf_counter() - began
        busy = 1 - (sites.idle_seconds() - idle) / took
        for worker in started:  # together, and not one after another
            with suppress(ProcessLookupError):
                worker.terminate()
        for worker in started:
            worker.wait(60)
        return {"rate": stored / took, "provider": stored / took / (concurrency / 0.2), "cpu": busy}
