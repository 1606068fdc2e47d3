import sqlite3
from contextlib import closing

import pytest

from tests import migrated
from tests.provider import Provider
from tests.servers import eventually
from tests.services.test_long_work import with_answers

pytestmark = pytest.mark.thorough


def test_a_case_is_erased_after_a_killed_judge_which_then_resumes_without_it(tmp_path):
    with Provider() as provider, migrated.installation(tmp_path) as site:
        with_answers(site)
        judge = f"judge p --run r --judge j --model openai/m --base-url {provider.url}".split()
        provider.delay = 1
        process = site.start(*judge, "--concurrency", 2)
        eventually(lambda: provider.requests)
        process.kill()
        process.wait()
        provider.delay = 0
        with closing(sqlite3.connect(tmp_path / "data" / "consilium.sqlite3", isolation_level=None)) as db:
            db.execute("UPDATE work_job SET leased_until = '2000-01-01'")  # in place of waiting for the lease
            ((last,),) = db.execute("SELECT key FROM projects_case ORDER BY position DESC LIMIT 1")
            erased = site.run("erase", "p", "--case", last)
            assert erased.returncode == 0, erased.stderr
            assert site.run(*judge).returncode == 0
            assert list(db.execute("SELECT count(*) FROM runs_verdict")) == [(99 * 3,)]
