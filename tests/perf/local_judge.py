"""Does teaching help a real model? It judges one criterion of generated answers, whose grades follow a rule.

`python -m tests.perf.local_judge URL`, for an OpenAI-compatible server with its key in OPENAI_API_KEY
"""

import json
import os
import sys
from collections import Counter
from pathlib import Path

from tests.perf.rig import scratch

CASES = 76
# Under Consilium's own prompt, a very small model explains itself until it is cut off.
PROMPT = """\
<<quoted_conversation>>
<<quoted_answer>>
<<quoted_criterion>>
Does the answer meet the criterion? Reply with one of these, and nothing else:
{"explanation": "Yes", "criteria_met": true}
{"explanation": "No", "criteria_met": false}
"""


def main(url):
    scratch.start()
    from reviewer.runs.models import Verdict
    from tests import judges
    from tests.study import Study
    from tests.web import commands

    study, criteria = Study(), [(judges.LINE, 8)]
    run = judges.add_run(study, CASES, judge="scripted", criteria=criteria)
    connection = ("--model", "openai/local", "--base-url", url, "--concurrency", 1)
    prompt = Path(os.environ["CONSILIUM_DATA"], "brief.txt")
    prompt.write_text(PROMPT)
    settings = ("--prompt", prompt, "--temperature", 0, "--max-tokens", 40)
    scratch.timed(
        "judging every answer",
        lambda: commands.run("judge", "study", "--run", "run", "--judge", "old", *connection, *settings),
    )
    study.load(judges.grades_file(run.answers.all(), criteria), audit="audit", run="run", judge="old")
    names = ("--judge", "old", "--as", "new", "--audit", "audit")
    try:
        out, _ = scratch.timed("improving", lambda: commands.run("improve_judge", "study", *names, "--json"))
        print(json.dumps(json.loads(out), indent=2, ensure_ascii=False))
    finally:
        print(
            "Verdicts:",
            dict(Counter(Verdict.objects.exclude(judge__name="scripted").values_list("judge__name", "met"))),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
