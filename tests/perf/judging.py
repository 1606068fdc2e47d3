"""Judging at concurrency 64: `python -m tests.perf.judging [CASES] [PYTHON_WITH_INSPECT_AI]`. Needs Linux."""

import json
import os
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from tests.perf.rig import scratch

PEER = """
import json, sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import Score, mean, scorer

@scorer(metrics=[mean()])
def rubric():
    async def score(state, target):
        replies = [await get_model().generate(prompt) for prompt in state.metadata["prompts"]]
        return Score(value=sum(json.loads(reply.completion)["criteria_met"] for reply in replies))
    return score

samples = [Sample(input="x", metadata={"prompts": json.loads(line)}) for line in open(sys.argv[1])]
task = Task(dataset=samples, solver=[], scorer=rubric())
eval(task, model="openai-api/local/m", model_base_url=sys.argv[2],
     max_connections=64, display="none", log_dir=sys.argv[3])
"""


def measure(label, command, url):
    began = time.perf_counter()
    process = subprocess.Popen(
        command, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL, env=os.environ | {"LOCAL_API_KEY": "x"}
    )
    peak = 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        # Not the usage's own figure, which starts from this process's size.
        peak = max(
            [
                peak,
                *(
                    int(line.split()[1])
                    for line in Path(f"/proc/{process.pid}/status").read_text().splitlines()
                    if "VmHWM" in line
                ),
            ]
        )
        time.sleep(0.2)
    whole, (_, status, usage) = time.perf_counter() - began, ended
    assert status == 0
    calls, seconds = json.load(urllib.request.urlopen(url))
    print(
        f"{label}: {calls} calls; {calls / seconds:.0f} a second while calling ({calls / seconds / 3.2:.0f}%"
        f" of the limit), {calls / whole:.0f} with start-up;"
        f" {1000 * (usage.ru_utime + usage.ru_stime) / calls:.1f} ms of CPU each; {peak / 1024:.0f} MiB"
    )


if __name__ == "__main__":
    scratch.start()

    from django.conf import settings

    from benchmark import formats
    from benchmark.formats.records import turns
    from benchmark.scores.judging import Prompt
    from tests import files, servers
    from tests.perf.rig import full_size
    from tests.study import Study

    study, rows, port = (
        Study(),
        list(full_size.cases(int(sys.argv[1]) if sys.argv[1:] else full_size.CASES)),
        servers.free_port(),
    )
    study.load(files.jsonl(*rows))
    study.load(data := full_size.results(rows, 1), run="r")
    url = f"http://127.0.0.1:{port}/v1"
    with servers.running([sys.executable, "-m", "tests.perf.rig.slow_provider", port]):
        time.sleep(1)
        options = [
            "--run",
            "r",
            "--judge",
            "j",
            "--model",
            "openai/m",
            "--base-url",
            url,
            "--concurrency",
            "64",
        ]
        measure("Consilium", [sys.executable, "manage.py", "judge", "study", *options], url)
        if sys.argv[2:]:
            with (path := settings.DATA_FOLDER / "prompts.jsonl").open("w") as file:
                for answer in formats.read(data).answers:
                    requests = Prompt().requests(
                        turns(answer.case.messages),
                        answer.text,
                        [(c.text, c.points) for c in answer.case.criteria],
                    )
                    print(json.dumps([request.messages[0][1] for request in requests]), file=file)
            measure("Inspect AI", [sys.argv[2], "-c", PEER, path, url, settings.DATA_FOLDER / "logs"], url)
