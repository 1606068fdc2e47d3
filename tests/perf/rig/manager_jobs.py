"""What `tests.perf.waits` has a manager do. Each job prepares its files, yields, and then does the work."""

import json
import re
import subprocess
import sys
import time
from urllib.parse import urljoin

import requests

from tests import servers
from tests.perf.rig import sites

JOBS = {}


def job(function):
    JOBS[function.__name__] = function
    return function


class Desk:
    """A served site that holds the generated study, and someone who is its manager and auditor."""

    def __init__(self, site, address, size):
        self.site, self.address, self.size = site, address, size
        self.http = requests.Session()
        self.http.trust_env = False
        self.http.cookies.update(self.step("sign_in"))

    def step(self, *arguments):
        command = [sys.executable, "-m", "tests.perf.rig.manager_steps", *map(str, arguments)]
        return json.loads(subprocess.check_output(command, cwd=servers.ROOT, env=self.site.environment))

    def run(self, *arguments):
        done = self.site.run(*arguments)
        assert done.returncode == 0, done.stderr

    def file(self, name):
        """One of `manager_steps.write`'s."""
        if not (path := self.site.folder / name).exists():
            self.step("write", path, self.size)
        return path

    def get(self, path):
        reply = self.http.get(urljoin(self.address, path), timeout=900)
        reply.raise_for_status()
        return reply

    def post(self, page, fields, **options):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]
        reply = self.http.post(page.url, fields | {"csrfmiddlewaretoken": token}, timeout=900, **options)
        reply.raise_for_status()
        return reply

    def begin_calls(self, *arguments):
        """Until its first results are stored."""
        table = "runs_answer" if arguments[0] == "generate" else "runs_verdict"
        before = self.site.count(table)
        with sites.provider(4) as url:
            model = ["--model", "openai/m", "--base-url", url, "--concurrency", 4]
            self.run(*arguments, *model, "--dry-run")
            process = self.site.start(*arguments, *model)
            while self.site.count(table) == before:
                assert process.poll() is None, self.site.output(arguments[0])
                time.sleep(1)
            process.terminate()
            process.wait()


@job
def cases(desk):
    """Check and import cases with their rubrics, into a new project"""
    path = desk.file("cases.jsonl")
    yield
    desk.run("import_cases", "second", path, "--dry-run")
    desk.run("import_cases", "second", path)
    desk.run("import_cases", "study", path)


@job
def results(desk):
    """Check and import a run's answers and verdicts"""
    path = desk.file("results.json")
    yield
    desk.run("import_results", "study", path, "--run", "same", "--judge", "other", "--dry-run")
    desk.run("import_results", "study", path, "--run", "same", "--judge", "other")


@job
def upload(desk):
    """The same through the import page, and so in the server's own process"""
    path = desk.file("uploaded.json")
    yield

    def settled(page):
        while "<progress" in page.text:
            time.sleep(1)
            page = desk.get(page.url)
        return page

    with path.open("rb") as file:
        page = settled(desk.post(desk.get("/p/study/upload/"), {}, files={"file": file}))
    page = settled(desk.post(page, {"run": "uploaded", "judge": "imported", "load": ""}))
    assert "/runs/" in page.url, page.text


@job
def results_and_cases(desk):
    """Import a results file that also brings its cases"""
    path = desk.file("results.json")
    yield
    desk.run("import_results", "third", path, "--run", "run")


@job
def grades(desk):
    """Import grades of the answers that clinicians hold, and as many by outside graders"""
    held, outside = (desk.site.folder / name for name in ("held.csv", "outside.csv"))
    desk.step("grades_files", held, outside, desk.size // 4)
    yield
    desk.run("import_grades", "study", held, "--audit", "audit")
    desk.run("import_grades", "study", outside, "--audit", "outside", "--run", "run")


@job
def sessions(desk):
    """Import a chatbot's logs"""
    path = desk.file("logs.csv")
    yield
    desk.run("import_logs", "study", path)


@job
def generate(desk):
    """Estimate and start generation, which freezes an edition"""
    yield
    desk.begin_calls("generate", "study", "--run", "generated")


@job
def judge(desk):
    """Estimate and start judging"""
    yield
    desk.begin_calls("judge", "study", "--run", "run", "--judge", "model")


@job
def sample(desk):
    """Draw an audit, and deal it out"""
    yield
    desk.run(
        "sample", "study", "--audit", "more", "--run", "run", "--judge", "imported", "--size", desk.size // 4
    )


@job
def reports(desk):
    """Open a run's report, an audit and the leaderboard"""
    audit, run = desk.step("ids")
    yield
    for path in (f"runs/{run}/", f"audits/{audit}/", "runs/leaderboard/"):
        desk.get(f"/p/study/{path}")


@job
def exports(desk):
    """Download a run's verdicts, and an audit's worksheet and bundle"""
    audit, run = desk.step("ids")
    yield
    desk.get(f"/p/study/export/verdicts/?format=csv&run={run}")
    for name in ("worksheet.xlsx", "bundle.zip"):
        desk.get(f"/p/study/audits/{audit}/{name}")


@job
def erase_case(desk):
    """Erase a case while the project is written to an archive"""
    yield
    export = desk.site.start("export", "study", "archive", "--output", desk.site.folder / "study.zip")
    time.sleep(5)
    desk.run("erase", "study", "--case", "k1")
    assert export.wait() == 0, desk.site.output("export")


@job
def backup(desk):
    """Back the site up"""
    yield
    desk.run("backup", desk.site.folder / "backup.zip")


@job
def move(desk):
    """Erase another project, and open its archive"""
    path, archive = desk.file("results.json"), desk.site.folder / "third.zip"
    desk.run("import_results", "third", path, "--run", "run")
    desk.run("export", "third", "archive", "--output", archive)
    yield
    desk.run("erase", "third", "--everything", "third")
    desk.run("import_archive", archive)


# Last, since these double the project.
@job
def drafts(desk):
    """Import cases that are to be drafted"""
    path = desk.file("drafts.jsonl")
    yield
    desk.run("import_cases", "study", path)


@job
def criteria(desk):
    """Import standing criteria as the rubrics of the cases that were to be drafted"""
    path = desk.file("criteria.csv")
    yield
    desk.run("import_criteria", "study", path, "--as-rubrics")
