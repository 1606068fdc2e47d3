"""A manager's pages and the router at 50,000 cases: `python -m tests.perf.managing [CASES]`."""

import random
import sys

from tests.perf.rig import scratch

if __name__ == "__main__":
    scratch.start()

    from tests import files
    from tests.cohort import LANGUAGES
    from tests.study import Study

    size, study, chance = int(sys.argv[1]) if sys.argv[1:] else 50_000, Study(), random.Random(1)
    codes = chance.choices(list(LANGUAGES), list(LANGUAGES.values()), k=size)
    for n in range(80):
        study.join(f"Clinician{n}", "expert", "adjudicator", languages={"en", codes[n]})
    text = "I have slept badly for weeks, and I do not know what to do. " * 25
    data = files.jsonl(*(files.case_row(f"k{n}", f"{text} word{n}", language=codes[n]) for n in range(size)))
    scratch.timed(f"Loading {size} cases to be drafted", lambda: study.load(data))
    scratch.timed("Routing to 80 empty queues", study.route)
    scratch.timed("Routing when every queue is full", study.route, 3)
    held = study.held()[0]
    study.draft(held.member, held.case, ("Asks", 5))
    scratch.timed("Routing after one submission", study.route)
    scratch.timed("The sweep", study.sweep, 3)

    client = study.client(study.join("Manager", "manager"))
    for query in ("", "?page=900", "?language=ar&stage=drafting", "?q=word4999", "?tag=none"):
        scratch.timed(f"Cases{query}", scratch.opens(client, study.url("cases") + query), 3)
    for name in ("home", "progress", "people"):
        scratch.timed(name.capitalize(), scratch.opens(client, study.url(name)), 3)
    fields = {"action": "label", "count": size, "theme": "sleep", "add_tag": "batch"}
    response = scratch.timed(
        "Labelling every case", lambda: client.post(study.url("bulk") + "?all=1", fields)
    )
    assert response.status_code == 302
