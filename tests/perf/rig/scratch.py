"""What the benchmarks share: a database of their own, with the product's real settings, and a stopwatch."""

import atexit
import os
import shutil
import statistics
import tempfile
import time


def start():
    """Call this before importing any model."""
    folder = tempfile.mkdtemp(prefix="consilium-benchmark-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for name in ("DATABASE_URL", "REDIS_URL", "CONSILIUM_EMAIL_URL"):
        os.environ.pop(name, None)
    os.environ |= {
        "CONSILIUM_DATA": folder,
        "CONSILIUM_SECRET_KEY": "benchmark",
        "DJANGO_SETTINGS_MODULE": "reviewer.settings",
    }

    import django
    from django.conf import settings

    django.setup()
    settings.ALLOWED_HOSTS.append("testserver")
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

    from reviewer.portal.ops import database

    database.prepare()


def timed(label, action, repeats=1):
    """Print the median time, and return the last result."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = action()
        times.append(time.perf_counter() - began)
    print(f"{label:<58}{statistics.median(times):8.2f} s", flush=True)
    return result


def opens(client, address):
    def request():
        assert client.get(address).status_code == 200

    return request
