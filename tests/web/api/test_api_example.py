"""The manual's example, run as a user would run it."""

import os
import re
import subprocess
import sys

from tests.servers import ROOT
from tests.web.calling import Api


def test_the_example_prints_what_its_comments_say_and_can_be_run_again(committed_study, live_server):
    (script,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    secret = Api(committed_study.join("Lead", "manager", "auditor")).secret
    environment = os.environ | {"CONSILIUM_URL": live_server.url, "CONSILIUM_TOKEN": secret, "no_proxy": "*"}
    for _ in range(2):
        done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert done.stdout.split() == re.findall(r"print\(.*  # (.+)", script) != []
