"""Ways to alter a bundle, for the tests that it is then refused."""

import hashlib
import io
import json
import zipfile

from benchmark.bundles import container
from benchmark.bundles.verification import verify
from benchmark.chain import link
from benchmark.digests import digest
from benchmark.formats import FormatError


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def deflated(files):
    """As format 1 was written, and as most programs would zip a bundle again."""
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def failing(source, *expect):
    return {check.name for check in verify(source, expect).checks if not check.holds}


def is_refused(source, *expect):
    try:
        return not verify(source, expect).holds
    except FormatError:
        return True


def rechain(chain, events):
    previous = ""
    for number, event in enumerate(events, 1):
        body = digest(event["body"]) if event["body"] else event["digest"]
        previous = link(chain, number, event["action"], previous, body)
        event |= {"number": number, "hash": previous}


def records(content):
    return [json.loads(line) for line in content.splitlines()]


def as_lines(records, *, sort_keys=True):
    return "".join(json.dumps(record, sort_keys=sort_keys) + "\n" for record in records).encode()


def mended(files, about=None):
    """Zipped with new hashes in the last event, and a chain to match. `about` stands in for a broken one."""
    about, events = about or json.loads(files["about.json"]), records(files["events.jsonl"])
    hashes = events[-1]["body"]["details"]["files"]
    hashes |= {name: hashlib.sha256(about["salt"].encode() + files[name]).hexdigest() for name in hashes}
    rechain(about["chain"], events)
    return container.zipped(files | {"events.jsonl": as_lines(events)})


def mutated_bytes(content, rng):
    """One byte is changed, put in or taken out."""
    at = rng.randrange(len(content))
    changed, added = bytes([content[at] ^ 1 << rng.randrange(8)]), bytes([rng.choice(b' \n\r\t0,"\0')])
    return content[:at] + rng.choice([changed, added + content[at : at + 1], b""]) + content[at + 1 :]


def mutated_lines(content, rng):
    """One line is repeated, removed or moved."""
    lines = content.splitlines(keepends=True)
    line = lines.pop(rng.randrange(len(lines)))
    for _ in range(rng.randrange(3)):
        lines.insert(rng.randint(0, len(lines)), line)
    return b"".join(lines)


def _containers(value):
    if isinstance(value, dict | list):
        yield value
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _containers(inner)


def mutated_json(name, content, rng, *, sort_keys):
    """One value, at any depth, is added, removed or replaced. The file is written as Consilium writes it."""
    whole = records(content) if name.endswith(".jsonl") else [json.loads(content)]
    place = rng.choice([inner for inner in _containers(rng.choice(whole)) if inner])
    key = rng.choice(list(place) if isinstance(place, dict) else range(len(place)))
    kind = rng.choice(["add", "remove", "replace"])
    if kind == "remove":
        del place[key]
    elif kind == "replace":
        place[key] = rng.choice([None, True, -7, 0.123, "", "Approved", [], {}])
    elif isinstance(place, dict):
        place["note"] = "Approved"
    else:
        place.append(place[key])
    if name.endswith(".jsonl"):
        return as_lines(whole, sort_keys=sort_keys)
    return json.dumps(whole[0], indent=1, sort_keys=sort_keys).encode()


def mutations(files, rng, count, *, sort_keys=True):
    """Yields a file's name, and the bundle's files with that one changed. Each file has its turn."""
    names = [name for name in files if files[name]]
    for number in range(count):
        name = names[number % len(names)]
        content = files[name]
        while content == files[name]:
            if ".json" in name and rng.random() < 0.6:
                content = mutated_json(name, content, rng, sort_keys=sort_keys)
            else:
                content = rng.choice([mutated_bytes, mutated_lines])(content, rng)
        yield name, files | {name: content}
