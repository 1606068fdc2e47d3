import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from reviewer.projects.errors import NotPermitted, Refused


def at_once(*jobs):
    """Each job's result, or `None` if it was refused. Any other error fails the test."""
    barrier = threading.Barrier(len(jobs))

    def run(job):
        try:
            barrier.wait()
            return job()
        except (Refused, NotPermitted):
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))
