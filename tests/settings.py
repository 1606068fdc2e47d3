"""The product's settings, kept away from any real data.

CONSILIUM_TEST_POSTGRES moves the tests to that server. With CONSILIUM_TEST_SQLITE as well, they stay on
SQLite, and only those that need PostgreSQL use the server.
"""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="consilium-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
for _name in (
    "REDIS_URL",
    "DATABASE_URL_DIRECT",
    "CONSILIUM_BACKUP_RECIPIENTS",
    "CONSILIUM_URL",
    "CONSILIUM_DEMO",
    "CONSILIUM_PRODUCTION",
    "CONSILIUM_EMAIL_URL",
    "CONSILIUM_MATCHING_MODEL",
    "CONSILIUM_REQUIRE_SECOND_FACTOR",
    "CONSILIUM_IDLE_MINUTES",
    *(name for name in os.environ if name.startswith("CONSILIUM_OIDC_")),
    "OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
):
    os.environ.pop(_name, None)
_postgres = "" if os.environ.get("CONSILIUM_TEST_SQLITE") else os.environ.get("CONSILIUM_TEST_POSTGRES", "")
os.environ |= {
    "CONSILIUM_DATA": _folder,
    "CONSILIUM_SECRET_KEY": "only-for-tests",
    "DATABASE_URL": _postgres,
    "DJANGO_ALLOW_ASYNC_UNSAFE": "1",  # Playwright keeps an event loop running in the main thread
}

from reviewer.settings import *  # noqa: E402, F403
from reviewer.settings import DATABASES, INSTALLED_APPS  # noqa: E402

INSTALLED_APPS.append("allauth.socialaccount.providers.openid_connect")  # for tests that name a provider
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
DATABASES["default"]["CONN_MAX_AGE"] = 0
if not os.environ["DATABASE_URL"]:
    # A file, so that threads contend for it as they do in use.
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += ";PRAGMA synchronous=OFF"
