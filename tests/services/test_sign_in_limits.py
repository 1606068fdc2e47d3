import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests import migrated
from tests.servers import ROOT, running

pytestmark = pytest.mark.thorough

# The embedded server allows one process to a folder, so this is the application alone.
SERVER = """
import waitress
from django.core.wsgi import get_wsgi_application
server = waitress.create_server(get_wsgi_application(), host="127.0.0.1", port=0)
print(server.effective_port, flush=True)
server.run()
"""


def guess(address):
    with requests.Session() as session:
        token = re.search(r'csrfmiddlewaretoken" value="(\w+)', session.get(address).text)[1]
        fields = {"csrfmiddlewaretoken": token, "login": "someone@site.test", "password": "a guess"}
        return session.post(address, fields).status_code


def test_two_processes_allow_five_guesses_between_them(tmp_path):
    with migrated.installation(tmp_path) as site:
        first = site.serve()
        options = {
            "cwd": ROOT,
            "env": site.environment | {"DJANGO_SETTINGS_MODULE": "reviewer.settings"},
            "stdout": subprocess.PIPE,
        }
        second = site.enter_context(running([sys.executable, "-c", SERVER], **options))
        both = [
            f"{root}/accounts/login/" for root in (first, f"http://127.0.0.1:{int(second.stdout.readline())}")
        ]
        assert [guess(address) for address in both * 2] == [200] * 4
        with ThreadPoolExecutor(2) as pool:  # a race for the last one
            assert sorted(pool.map(guess, both)) == [200, 429]
        assert [guess(address) for address in both] == [429, 429]
