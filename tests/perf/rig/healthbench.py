"""A study made from HealthBench's real rubrics, with verdicts and answers that are made up."""

import json
import random

from tests import files
from tests.samples import sample


def cases(copies):
    """The sample's 100 cases. In each further copy only the consensus criteria recur, as in the benchmark."""
    lines = sample("healthbench_100_cases.jsonl").read_bytes().splitlines()
    for copy in range(copies):
        for row in map(json.loads, lines):
            if copy:
                row["prompt_id"] += f"-{copy}"
                row["prompt"][-1]["content"] += f" ({copy})"
                for item in row["rubrics"]:
                    if not any(tag.startswith("cluster:") for tag in item["tags"]):
                        item["criterion"] += f" ({copy})"
            yield row


def results(rows, seed, skill=0.7):
    chance = random.Random(seed)
    return files.results(
        *(
            {
                "prompt_id": row["prompt_id"],
                "prompt": row["prompt"],
                "completion": [{"role": "assistant", "content": f"Answer {seed} to {row['prompt_id']}."}],
                "rubric_items": [
                    item | {"criteria_met": (chance.random() < skill) == (item["points"] > 0)}
                    for item in row["rubrics"]
                ],
            }
            for row in rows
        )
    )
