import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests import migrated

pytestmark = pytest.mark.thorough


def test_a_cohorts_idle_connections_shut_nobody_out(tmp_path):
    with migrated.installation(tmp_path) as site:
        address = ("127.0.0.1", urlsplit(site.serve()).port)
        for _ in range(160):
            site.enter_context(socket.create_connection(address))

        with closing(HTTPConnection(*address, timeout=60)) as latecomer:
            latecomer.request("GET", "/static/site.css")
            assert latecomer.getresponse().status == 200
