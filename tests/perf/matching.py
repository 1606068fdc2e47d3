"""Suggested matches on the demo's paired drafts: `python -m tests.perf.matching [MODEL]`."""

import sys
import tomllib
from pathlib import Path

from benchmark.rubrics.matching import Criterion, embedder, suggest

if __name__ == "__main__":
    embed = embedder(sys.argv[1]) if sys.argv[1:] else None
    right = wrong = true_pairs = 0
    for path in (Path(__file__).parents[2] / "fixtures" / "demo" / "cases").glob("*.toml"):
        criteria = tomllib.loads(path.read_text(encoding="utf-8")).get("criteria", [])
        a, b = ([c for c in criteria if who in c] for who in ("first", "second"))
        true_pairs += sum(c in b for c in a)
        drafts = [
            [Criterion(c[who]["text"], c["axis"]) for c in side]
            for who, side in (("first", a), ("second", b))
        ]
        for i, j in suggest(*drafts, embed):
            right, wrong = right + (a[i] is b[j]), wrong + (a[i] is not b[j])
    print(f"{right} of {true_pairs} true pairs suggested, and {wrong} wrong suggestions")
