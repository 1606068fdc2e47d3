"""Ctrl-C and redirected output, through what stands between a terminal and a command."""

import os
import signal
import subprocess
import sys

import pytest

from tests import servers
from tests.servers import ROOT, Installation

# Like `generate`, it takes a while after Ctrl-C to store the calls that were under way.
COMMAND = f"""#!{sys.executable}
import os, sys, time
try:
    print(os.getcwd(), sys.argv[1:], os.environ.get("FROM_THE_FILE"), os.environ.get("ROOTS_OWN"), flush=True)
    time.sleep(60)
except KeyboardInterrupt:
    time.sleep(0.6)
    print("stored")
    sys.exit(3)
"""
# As systemd does, it starts a service in `/`, with the file's variables, and away from the terminal.
SYSTEMD_RUN = """#!/bin/bash
while [[ $1 == --* ]]; do shift; done
cd / && exec setsid --fork --wait env --ignore-environment 'FROM_THE_FILE=a b&$c' "$@"
"""
SETPRIV = """#!/bin/bash
while [[ $1 == --* ]]; do shift; done
exec "$@"
"""
AS_ON_WINDOWS = """
import pathlib, sys, types, manage
manage.os, manage.PYTHON = types.SimpleNamespace(name="nt"), pathlib.Path(sys.argv[1])
manage.enter_venv()
"""


def program(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def interrupted(command, **options):
    """The line printed before Ctrl-C, which a terminal sends to the whole group, the rest, and the status."""
    with servers.running(
        command, start_new_session=True, stdout=subprocess.PIPE, text=True, **options
    ) as job:
        first = job.stdout.readline()
        os.killpg(job.pid, signal.SIGINT)
        return first, job.communicate(timeout=30)[0], job.returncode


def test_the_admin_wrapper_stays_in_its_folder_and_ctrl_c_reaches_the_command(tmp_path):
    program(tmp_path / "systemd-run", SYSTEMD_RUN)
    program(tmp_path / "setpriv", SETPRIV)
    command, text = program(tmp_path / "consilium", COMMAND), (ROOT / "deploy/systemd/admin").read_text()
    admin = program(tmp_path / "admin", text.replace("/opt/consilium/bin/consilium", str(command)))
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "ROOTS_OWN": "secret"}
    assert interrupted([admin, "generate", "my project"], cwd=tmp_path, env=variables) == (
        f"{tmp_path} ['generate', 'my project'] a b&$c None\n",
        "stored\n",
        3,
    )

    program(tmp_path / "systemd-run", "#!/bin/sh\nexit 7\n")  # as when the settings cannot be read
    done = subprocess.run([admin, "generate"], env=variables, capture_output=True, text=True, timeout=30)
    assert (done.returncode, done.stdout) == (1, "") and "could not read" in done.stderr


def test_on_windows_manage_py_lets_the_command_finish_after_ctrl_c(tmp_path):
    command = [sys.executable, "-c", AS_ON_WINDOWS, program(tmp_path / "python", COMMAND)]
    assert interrupted(command, cwd=ROOT)[1:] == ("stored\n", 3)


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_redirected_output_is_utf_8_whatever_the_code_page(stream, tmp_path):
    site = Installation(tmp_path, PYTHONIOENCODING="cp1252")  # what Windows gives a file or a pipe
    done = site.run("shell", "--no-imports", "-c", f"import sys; print('−0.2 é', file=sys.{stream})")
    assert getattr(done, stream) == "−0.2 é\n", done.stderr
