import os
import signal
from functools import partial

import pytest
from django.db import connection
from hypothesis import HealthCheck, settings

from reviewer.projects.db import triggers
from tests import migrated, stack
from tests.study import Study

# A shell's background job ignores Ctrl-C, and the processes that the tests interrupt would inherit that.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

# The same examples on every run, and no verdict that depends on how busy the machine is.
settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    max_examples=60,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings_parallel_suffix):
    """Start from a migrated database, so that Django's `migrate` has only the triggers to install."""
    test_database = connection.settings_dict["TEST"]
    if connection.vendor == "sqlite":
        migrated.copy_sqlite(test_database["NAME"])
    else:
        test_database["TEMPLATE"] = migrated.postgres_template(os.environ["CONSILIUM_TEST_POSTGRES"])


@pytest.fixture(scope="session")
def django_db_keepdb():
    return connection.vendor == "sqlite"  # or Django would delete that copy before it began


@pytest.fixture(autouse=True)
def no_public_certificates(request, monkeypatch):
    """Providers here are on loopback, and each new client would spend 40 ms loading the certificates."""
    if not request.node.get_closest_marker("live"):
        monkeypatch.delenv("SSL_CERT_FILE", raising=False)
        monkeypatch.setenv("SSL_CERT_DIR", str(request.config.rootpath / "tests"))  # which holds none


@pytest.fixture
def study(db):
    return Study()


@pytest.fixture
def committed_study(transactional_db):
    """For threads and browsers, which must see what the test wrote."""
    yield Study()
    triggers.remove()  # the flush that follows would be refused; it installs them again


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item):
    item.runtest = partial(stack.call_with_room, item.runtest)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CONSILIUM_NO_SKIPS"):
        report.outcome, report.longrepr = (
            "failed",
            f"This test may not be skipped here. {report.longrepr[-1]}",
        )
    return report


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="also run the tests that take many seconds each")


def _is_quick(config):
    """Whoever names a path, a keyword or a mark gets all that they named."""
    options = config.option
    return not (options.thorough or options.file_or_dir or options.keyword or options.markexpr != "not live")


def pytest_collection_modifyitems(config, items):
    if _is_quick(config):
        items[:] = [item for item in items if not item.get_closest_marker("thorough")]
    # The searches of every route go first, so that no worker is left with one while the others are done.
    items.sort(key=lambda item: item.path.name not in ("test_leaks.py", "test_permissions.py"))


def pytest_terminal_summary(terminalreporter, config):
    if _is_quick(config):
        terminalreporter.write_line("The slowest tests were left out. Add --thorough to run them too.")
