"""schemathesis against the API of a real server that holds data.

python -m tests.perf.api_fuzz [EXAMPLES] [SEED]
"""

import json
import os
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from tests.perf.rig import scratch

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def fill(provider):
    """Return a token, and for each name of a field or parameter the values that exist."""
    from benchmark.providers.calls import Settings
    from reviewer.api import tokens
    from reviewer.audits.gates import actions as gate_actions
    from reviewer.runs import definitions
    from reviewer.runs.models import Endpoint
    from tests.study import Study

    study = Study()
    lead, expert = study.join("Lead", "manager", "auditor"), study.join("Expert")
    runs = [study.add_run(12, name=name) for name in ("first", "second")]
    audits = [study.draw(run, 10, name=run.name) for run in runs]
    for assignment in study.held(expert):
        study.grade(assignment)
    gate = gate_actions.lock_gate(name="gate", terms={"judge": "judge", "minimums": {"all": 0.5}}, by=lead)
    terms = definitions.Terms(Endpoint.objects.create(name="local", provider="openai", base_url=provider.url))
    operation = definitions.plan_judging(
        run=runs[0], name="j", settings=Settings("m", 99), terms=terms, by=lead
    )
    ids = {"run": runs, "baseline": runs, "audit": audits, "gate": [gate], "operation": [operation]}
    known = {name: [str(row.id) for row in rows] for name, rows in ids.items()}
    known |= {"edition": [1], "endpoint": ["local"], "case": ["k0", "k1"], "judges": [["judge"], []]}
    known |= {"what": ["cases", "verdicts", "grades", "events", "bundle"]}
    likely = {"judge": ["judge", "new"], "name": list("abcdefgh"), "model": ["m"], "criterion": [1, 2]}
    likely |= {"size": [11, 12], "number": [1], "id": ["k0", "new"], "role": ["user"], "content": ["Hello"]}
    return tokens.issue(name="Fuzz", days=1, read_only=False, by=lead)[1], known, likely


def steered(known, likely):
    """The schema, leaning towards values that exist. Random ids would only ever meet a 404."""
    from reviewer.api import v1

    schema = json.loads(json.dumps(v1.schema()))
    for methods in schema["paths"].values():
        for parameter in (p for found in methods.values() for p in found["parameters"] if p["in"] == "path"):
            parameter["schema"] = {
                "type": parameter["schema"].get("type", "string"),
                "enum": known[parameter["name"]],
            }
    for name, shape in schema["components"]["schemas"].items():
        fields = shape.get("properties", {}) if name.startswith(("New", "TopUp", "JudgedAnswer")) else {}
        for field in fields.keys() & (known | likely).keys():
            others = [fields[field]] if field in likely else []
            fields[field] = {"anyOf": [{"enum": (known | likely)[field]}, *others]}
    return schema


def main(examples="50", seed="1"):
    scratch.start()
    from tests.provider import Provider
    from tests.servers import Installation

    folder = Path(os.environ["CONSILIUM_DATA"])
    shared = {name: os.environ[name] for name in ("CONSILIUM_DATA", "CONSILIUM_SECRET_KEY")}
    with (
        Provider() as provider,
        Installation(folder, CONSILIUM_API_CALLS_A_MINUTE="1000000", **shared) as site,
    ):
        secret, known, likely = fill(provider)
        (folder / "schema.json").write_text(json.dumps(steered(known, likely)))
        options = {"url": site.serve(), "checks": CHECKS, "max-examples": examples, "seed": seed}
        options |= {"phases": "coverage,fuzzing", "report-har-path": "calls.har"}
        command = [sys.executable, "-m", "schemathesis.cli", "run", "schema.json", "--no-shrink"]
        command += [f"--{name}={value}" for name, value in options.items()]
        command += ["--suppress-health-check=all", "--warnings=off", "-H", f"Authorization: Bearer {secret}"]
        code = subprocess.call(command, cwd=folder, env=os.environ | {"no_proxy": "*"})
        print(site.output("serve")[-8000:] if code else "")
    statuses = defaultdict(Counter)
    for entry in json.loads((folder / "calls.har").read_text())["log"]["entries"]:
        statuses[entry["request"]["method"]][entry["response"]["status"]] += 1
    for method in ("GET", "POST"):
        print(method, dict(sorted(statuses[method].items())))
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
