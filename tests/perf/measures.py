"""The measures of `python -m tests.perf`. Each returns its figures, and judges none of them."""

import shutil
import time
from contextlib import suppress

import redis
import requests
from playwright.sync_api import sync_playwright

from tests import servers
from tests.perf.rig import sites
from tests.perf.rig.crowd import GRADINGS, VERDICTS, Crowd, spread

WARM_UP, ROUNDS = 5, 100  # as the peers' scripts have
TURNS = 10  # of each clinician in Chromium


def _wait_until_quiet(process):
    """For the sweep that a server makes as it starts."""

    def is_quiet():
        before = sites.cpu_seconds(process)
        time.sleep(0.5)
        return sites.cpu_seconds(process) - before < 0.05

    servers.eventually(is_quiet, 120)


def grading(design, cache):
    """Clinicians take turns, so that one request is under way at a time."""
    with sites.embedded(design, cache) as site:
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
        return spread(times[WARM_UP:]) | {
            "cpu": 1000 * (sites.cpu_seconds(site.server) - cpu) / ROUNDS,
            "memory": sites.memory(site.server),
            "weight": people[0].weight(),
        }


def key_press(design, cache):
    """In Chromium, from Enter on a graded answer until the next one takes keys. Its files are in the cache.

    It is timed from outside the browser, as Potato is. A turn that leads to a content notice is left out.
    """
    program = shutil.which("chromium") or shutil.which("chromium-headless-shell")
    assert program, "Chromium is not installed."
    with sites.embedded(design, cache) as site, sync_playwright() as playwright:
        people, times = site.open_to_clinicians()[:3], []
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        _wait_until_quiet(site.server)
        for person in people:
            context = browser.new_context(viewport={"width": 1400, "height": 1700})
            context.add_cookies(
                [{"name": k, "value": v, "url": person.site} for k, v in person.cookies.items()]
            )
            page = context.new_page()
            page.goto(f"{person.site}/p/study/next/")
            notice = page.locator("form[action$='/open/'] button")
            ready = page.locator(".question:focus").or_(notice).first
            for turn in range(TURNS):
                if notice.count():
                    with page.expect_navigation():
                        notice.first.click()
                for _ in range(page.locator(".question").count()):
                    page.keyboard.press("y")
                page.wait_for_timeout(700)  # for the autosave
                began = time.perf_counter()
                with page.expect_navigation(wait_until="domcontentloaded"):
                    page.keyboard.press("Enter")
                ready.wait_for()
                took = time.perf_counter() - began
                if turn >= 2 and not notice.count():
                    times.append(took)
            context.close()
        assert site.count(GRADINGS) == TURNS * len(people)
        return spread(times)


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


def crowd_on_sqlite(design, cache, seconds, saves):
    """The sweep's period is a trial's length, so that one sweep falls within each."""
    with (
        sites.provider(8) as url,
        sites.embedded(design, cache, CONSILIUM_SWEEP_SECONDS=str(seconds)) as site,
    ):
        return Crowd(site, url, seconds, saves).capacity()


def crowd_on_postgres(database, seconds, saves, processes):
    with (
        sites.provider(8) as url,
        servers.redis() as broker,
        sites.empty(
            DATABASE_URL=database,
            REDIS_URL=broker,
            CONSILIUM_SWEEP_SECONDS=str(seconds),
            CONSILIUM_WEB_PROCESSES=processes,
            CONSILIUM_LOG_FORMAT="json",  # a line for each request, as in production
            CONSILIUM_LOG_LEVEL="info",
        ) as site,
    ):
        site.start("worker")
        site.start("beat")
        return Crowd(site, url, seconds, saves).capacity()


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
