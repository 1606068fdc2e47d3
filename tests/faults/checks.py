"""The database, held to what the clinicians and the provider saw."""

import copy
from collections import Counter


def _extra(keys):
    return sum(count - 1 for count in Counter(keys).values())


def findings(records, acknowledged, calls):
    """How many there are of each thing that must not be. `calls` is how many the provider received."""
    stored = dict(records["submissions"])
    verdicts = [(answer, criterion) for answer, criterion, _ in records["verdicts"]]
    return {
        "lost": sum(id not in stored for id in acknowledged),
        "changed": sum(stored.get(id, sent) != sent for id, sent in acknowledged.items()),
        "doubled": _extra(id for id, _ in records["submissions"]),
        "never acknowledged": len(stored.keys() - acknowledged.keys()),
        "half written": len(stored.keys() ^ set(records["marked_submitted"])),
        "not logged once": abs(len(stored) - records["logged"].count(1)),
        "slots held twice": _extra(records["holders"]),
        "verdicts missing": records["verdicts_due"] - len(set(verdicts)),
        "verdicts doubled": _extra(verdicts),
        "verdicts wrong": sum(met != (text == "Asks") for _, text, met in records["verdicts"]),
        "verdicts miscounted": sum(abs(count - len(verdicts)) for count in records["verdicts_counted"]),
        "calls billed twice": max(0, records["calls_billed"] - calls),
        "broken chains": len(records["broken_events"]),
        "failed jobs": len(records["failed_jobs"]),
    }


DAMAGE = {
    "lost": lambda r: r["submissions"].pop(),
    "changed": lambda r: r["submissions"][0][1].pop(),
    "doubled": lambda r: r["submissions"].append(r["submissions"][0]),
    "never acknowledged": lambda r: r["submissions"].append(["other", []]),
    "half written": lambda r: r["marked_submitted"].pop(),
    "not logged once": lambda r: r["logged"].__setitem__(0, 2),
    "slots held twice": lambda r: r["holders"].append(r["holders"][0]),
    "verdicts missing": lambda r: r["verdicts"].pop(),
    "verdicts doubled": lambda r: r["verdicts"].append(r["verdicts"][0]),
    "verdicts wrong": lambda r: r["verdicts"][0].__setitem__(2, not r["verdicts"][0][2]),
    "verdicts miscounted": lambda r: r["verdicts_counted"].append(len(r["verdicts"]) + 1),
    "calls billed twice": lambda r: r.update(calls_billed=2 * r["calls_billed"] + 1),
    "broken chains": lambda r: r["broken_events"].append(1),
    "failed jobs": lambda r: r["failed_jobs"].append("lane"),
}


def blind_spots(records, acknowledged, calls):
    """The checks that do not notice their own kind of damage, done to a copy of the records."""
    missed = []
    for name, before in findings(records, acknowledged, calls).items():
        DAMAGE[name](damaged := copy.deepcopy(records))
        if findings(damaged, acknowledged, calls)[name] == before:
            missed.append(name)
    return missed
