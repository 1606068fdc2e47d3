"""The commands of deploy/, as plain processes behind Caddy, with TLS on loopback."""

import json
import os
import re
import secrets
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager, suppress

import pytest
import requests
from requests.adapters import HTTPAdapter

from tests import files, migrated, servers
from tests.servers import ROOT, Installation, eventually, free_port

pytestmark = pytest.mark.thorough

PASSWORD = "PLANTED long password"


@contextmanager
def caddy(folder, url, ports):
    """Its own authority signs the certificate, and only these tests trust that."""
    if not shutil.which("caddy"):
        pytest.skip("Caddy is not installed.")
    variables = {
        **dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(folder)),
        "PATH": os.environ["PATH"],
        "CONSILIUM_URL": url,
        "CADDY_UPSTREAMS": " ".join(f"127.0.0.1:{port}" for port in ports),
        "CADDY_TLS": "tls internal",
        # It tries a server at random four times a second, so a shorter wait may never reach the live one.
        "CADDY_WAIT": "5s",
        "CADDY_OPTIONS": (
            f"local_certs\ndefault_bind 127.0.0.1\nauto_https disable_redirects\nhttp_port {free_port()}"
        ),
    }
    command = ["caddy", "run", "--config", ROOT / "deploy" / "Caddyfile"]
    with (folder / "caddy.log").open("w") as log, servers.running(command, env=variables, stderr=log):
        yield


class Visitor(requests.Session):
    def __init__(self, site, address="127.0.0.1"):
        super().__init__()
        self.trust_env, self.url = False, site.environment["CONSILIUM_URL"]
        self.verify = str(site.folder / "caddy/pki/authorities/local/root.crt")
        adapter = HTTPAdapter()
        adapter.init_poolmanager(1, 1, source_address=(address, 0))
        self.mount("https://", adapter)

    def gets(self, url):
        with suppress(OSError):
            return self.get(url).status_code == 200

    def submit(self, url, files=None, **fields):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.get(url).text)[1]
        return self.post(
            url, fields | {"csrfmiddlewaretoken": token}, files=files, headers={"Origin": self.url}
        )

    def set_up(self, link):
        page = self.submit(link, email="planted@site.test", name="PLANTED", password=PASSWORD)
        assert "Sign out" in page.text
        assert {cookie.name: cookie.secure for cookie in self.cookies} == {
            "consilium_csrf": True,
            "consilium_session": True,
        }
        return page


def unit_command(name, instance=""):
    text = (ROOT / "deploy" / "systemd" / f"consilium-{name}.service").read_text()
    return shlex.split(re.search(r"ExecStart=\S+ (.*)", text)[1].replace("%i", str(instance)))


def production(url):
    return {
        "CONSILIUM_PRODUCTION": "1",
        "CONSILIUM_URL": url,
        "CONSILIUM_SECRET_KEY": "PLANTED" + secrets.token_hex(32),
    }


def test_production_on_separate_disks_behind_the_proxy(tmp_path):
    url, ports = f"https://localhost:{free_port()}", [free_port(), free_port()]
    with Installation(tmp_path, **production(url), CONSILIUM_SWEEP_SECONDS="1") as site:
        site.environment |= {
            "DATABASE_URL": site.enter_context(
                servers.empty_database(site.enter_context(servers.postgres()))
            ),
            "REDIS_URL": site.enter_context(servers.redis()),
        }
        site.enter_context(caddy(tmp_path, url, ports))

        def start(unit, instance=""):
            (folder := tmp_path / f"{unit}{instance}").mkdir()
            machine = site.enter_context(Installation(folder))
            machine.environment = site.environment | {
                "CONSILIUM_DATA": str(folder / "data"),
                "TMPDIR": str(folder),
            }
            return machine.start(*unit_command(unit, instance))

        webs, admin = [start("web@", port) for port in ports], Visitor(site, "127.0.0.2")
        checked = site.run("check", "--deploy", "--fail-level", "WARNING")
        assert checked.stdout == "System check identified no issues (0 silenced).\n", checked.stderr
        link = site.run("setup_link").stdout.strip()
        eventually(lambda: admin.gets(f"{url}/health"))
        eventually(lambda: all(admin.gets(f"http://127.0.0.1:{port}/health") for port in ports))
        admin.headers["X-Forwarded-For"] = "127.0.0.9"  # which is not the client's to say
        page = admin.set_up(link)
        assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
        assert "No worker is running" in page.text
        assert admin.get(f"{url}/health/work").json() == {"status": "no_worker no_beat"}

        stranger = Visitor(site, "127.0.0.3")
        stranger.mount("http://", stranger.get_adapter(url))
        claims = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "127.0.0.9"}
        direct = stranger.get(f"http://127.0.0.1:{ports[0]}/projects/", headers=claims, allow_redirects=False)
        assert (direct.status_code, direct.headers["Location"]) == (301, f"{url}/projects/")

        cases = {"file": ("PLANTED.jsonl", files.jsonl(files.case_row("PLANTED")))}
        upload = admin.submit(f"{url}/projects/new/", cases, name="PLANTED").url
        others = [start("worker@", 1), start("beat")]
        eventually(lambda: "1 case" in admin.get(upload).text)
        eventually(lambda: admin.gets(f"{url}/health/work"))
        eventually(lambda: "No worker" not in admin.get(f"{url}/projects/").text)
        assert admin.get(f"{url}/site/operations/").text.count('class="tag good"') == 4

        for process in [webs[0], *others]:
            process.terminate()
        assert [process.wait(30) for process in [webs[0], *others]] == [0, 0, 0]
        assert admin.get(f"{url}/site/operations/").text.count('class="tag good"') == 1
        webs[1].terminate()
        webs[1].wait(30)
        assert admin.get(link, headers={"Referer": link}).status_code == 502

    assert not list(tmp_path.glob("**/data"))
    logs = {path: path.read_text() for path in tmp_path.glob("**/*.log")}
    everything = "".join(logs.values())
    assert '"status":502' in logs.pop(tmp_path / "caddy.log")
    assert "planted" not in everything.lower()
    assert link.split("/")[-2] not in everything
    lines = [json.loads(line) for text in logs.values() for line in text.splitlines()]
    assert not [line for line in lines if "traceback" in line]
    assert {line["client"] for line in lines if "client" in line} == {"127.0.0.2"}
    assert "/setup/<slug:token>/" in {line.get("route") for line in lines}


def test_a_small_team_shares_the_embedded_server_and_sign_in_limits_see_its_people(tmp_path):
    url, port = f"https://localhost:{free_port()}", free_port()
    with migrated.installation(tmp_path, CONSILIUM_URL=url) as site:
        site.enter_context(caddy(tmp_path, url, [port]))
        site.start("serve", "--port", port)
        link = eventually(lambda: re.search(r"https://\S+/setup/\S+", site.output("serve")))[0]
        admin = Visitor(site)
        eventually(lambda: admin.gets(f"{url}/health/work"))
        assert "No worker" not in admin.set_up(link).text

        def counters_after_a_wrong_password(address, claimed):
            visitor = Visitor(site, address)
            visitor.headers["X-Forwarded-For"] = claimed
            visitor.submit(f"{url}/accounts/login/", login="planted@site.test", password="wrong")
            with closing(sqlite3.connect(tmp_path / "data" / "consilium.sqlite3")) as database:
                return [
                    key
                    for (key,) in database.execute("SELECT cache_key FROM consilium_cache")
                    if ":ip:" in key
                ]

        assert len(counters_after_a_wrong_password("127.0.0.2", "127.0.0.8")) == 1
        assert len(counters_after_a_wrong_password("127.0.0.2", "127.0.0.9")) == 1
        assert len(counters_after_a_wrong_password("127.0.0.3", "127.0.0.9")) == 2


def test_production_refuses_to_start_and_writes_nothing(tmp_path):
    site = Installation(tmp_path, **production("http://localhost"))
    wsgi = subprocess.run(
        [sys.executable, "-c", "import reviewer.wsgi"],
        cwd=ROOT,
        env=site.environment,
        capture_output=True,
        text=True,
    )
    for done in (wsgi, *map(site.run, ("serve", "worker", "beat"))):
        assert done.returncode == 1
        assert re.findall(r"^- (\w+)", done.stderr, re.M) == ["CONSILIUM_URL", "DATABASE_URL", "REDIS_URL"]
    assert not list(tmp_path.iterdir())


def test_caddy_reloads_the_file_that_the_systemd_recipe_makes(tmp_path):
    if not shutil.which("caddy"):
        pytest.skip("Caddy is not installed.")
    recipe = (ROOT / "docs" / "deployment.md").read_text(encoding="utf-8")
    sed = re.search(r"^(sed .*?) > /etc/caddy/Caddyfile$", recipe, re.M | re.S)[1]
    ports, file = [free_port(), free_port()], tmp_path / "Caddyfile"
    variables = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(tmp_path))
    variables |= {"PATH": os.environ["PATH"], "CADDY_OPTIONS": "default_bind 127.0.0.1"}
    made = subprocess.check_output(sed, shell=True, cwd=ROOT, text=True)
    assert "admin unix//var/lib/caddy/" in made  # not a port, at which any local user could reconfigure it

    def write(port):
        here = made.replace("/var/lib/caddy", str(sockets))
        file.write_text(here.replace("https://consilium.example.org", f"http://127.0.0.1:{port}"))

    with tempfile.TemporaryDirectory() as sockets:  # a socket's path must be short
        write(ports[0])
        with servers.running(["caddy", "run", "--config", file], env=variables, stderr=subprocess.DEVNULL):
            eventually(lambda: servers._listens(ports[0]))
            write(ports[1])
            subprocess.run(["caddy", "reload", "--config", file, "--force"], env=variables, check=True)
            assert servers._listens(ports[1])
