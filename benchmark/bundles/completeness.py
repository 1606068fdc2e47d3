"""What accounts for each byte of a bundle. Each function yields what is wrong, in words for its reader.

| Bytes | Are held by |
|---|---|
| the zip's own | its one layout |
| events.jsonl | the chain of hashes, and one way of writing each line |
| every other file | its hash in the last event |

Anyone can work out a new last event, unless the verifier holds the bundle's own receipt. So `form` also
refuses whatever Consilium would not have written, which is all that format 1 allows.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping

from benchmark.bundles import container as bundle_container
from benchmark.bundles import format as bundle_format
from benchmark.bundles.format import Bundle
from benchmark.digests import canonical
from benchmark.formats.records import Json

# Each format's README is fixed. To change its words is to make a new format.
_README_HASHES = {
    1: "177ae7c50c002be714e813c3bd49f0c32a8e723da9a34e1dc1bf150679926a68",
    **dict.fromkeys((2, 3, 4, 5), "05a6c3ad37542537b887434e73b4acfa1ff7e8b5f9ad91429ffd07d0e4cdad2b"),
    6: hashlib.sha256(bundle_format.README.encode()).hexdigest(),
}
_ABOUT = {"format", "version", "product_version", "chain", "audit", "design", "drawn"}
_ABOUT_KEYS = {
    1: {*_ABOUT, "head"},
    **{n: {*_ABOUT, "salt", *bundle_format.FROZEN_FACTS} for n in (2, 3, 4, 5, 6)},
}
_TEXT_KEYS = {"answer", "conversation", "criteria", "text", "canary"}
_PRODUCT_VERSION = re.compile(r"\d[0-9A-Za-z.+!-]{0,39}", re.ASCII)
_SALT = re.compile(r"[0-9a-f]{32}")


def container(data: bytes, bundle: Bundle, files: Mapping[str, bytes]) -> Iterator[str]:
    # An added file is named by `contents`, and is no fault of the layout.
    own = bundle_format.files_of(bundle.version)
    names = [*own, *(name for name in files if name not in own)]
    in_order = {name: files[name] for name in names}
    if bundle.version == 1:
        is_as_written = bundle_container.has_format_1_layout(data, in_order)
    else:
        is_as_written = data == bundle_container.zipped(in_order)
    if not is_as_written:
        yield (
            "This is not the zip that Consilium wrote. It was unzipped and zipped again, or something was"
            " added or changed around its files, so another program may show other files than were checked"
            " here. Ask for the original, or unzip it and run “consilium verify” on the folder."
        )


def contents(bundle: Bundle, files: Mapping[str, bytes]) -> Iterator[str]:
    for name in files:
        if name not in bundle_format.files_of(bundle.version):
            yield f"“{name[:80]}” is no part of a bundle."
    logged = bundle.events[-1]["body"]["details"].get("files")
    if bundle.version == 1:
        # Passing as the older format would escape the hashes, and hide a seed that was chosen.
        details = [*bundle.own_details("audit.frozen"), *bundle.own_details("bundle.exported")]
        if any(key in one for one in details for key in ("files", *bundle_format.FROZEN_FACTS)):
            yield "about.json claims format 1, but a later version of Consilium wrote the event chain."
    elif not logged:
        yield "The last event has no hashes of the files."
    else:
        found = bundle_format.file_hashes(files, bundle.about["salt"])
        if altered := [name for name in sorted({*found, *logged}) if found.get(name) != logged.get(name)]:
            yield f"Not as logged when the bundle was made: {', '.join(altered)[:200]}."


def form(bundle: Bundle, figures: Json, files: Mapping[str, bytes]) -> Iterator[str]:
    if hashlib.sha256(files["README.txt"]).hexdigest() != _README_HASHES[bundle.version]:
        yield "README.txt is not the one that Consilium writes."
    # Parsing forgets spaces, escapes and all but the last of a repeated key. Writing it again shows them.
    for name, written in bundle.json_files(figures).items():
        if files[name] != written:
            yield f"{name} is not written as Consilium writes it: its spacing, keys or spelling differ."
    if not _is_about(bundle):
        yield "about.json has an entry that Consilium does not write, or lacks one."
    for number, event in enumerate(bundle.events, 1):
        keys = {"number", "action", "hash", "body", *(["digest"] if event["body"] is None else [])}
        if event.keys() != keys or type(event["number"]) is not int:
            yield f"Line {number} of events.jsonl has an entry that Consilium does not write."
    for number, text in enumerate(bundle.texts, 1):
        if not _is_text(bundle, text):
            yield f"Line {number} of texts.jsonl has an entry that Consilium does not write, or lacks one."
    yield from _repeats_and_order(bundle)


def _is_about(bundle: Bundle) -> bool:
    about = bundle.about
    is_usual = (
        about.keys() - {"script", "kept"} == _ABOUT_KEYS[bundle.version]
        and isinstance(about.get("script", ""), str)
        and ("kept" not in about or _is_kept(bundle))
        and _PRODUCT_VERSION.fullmatch(about["product_version"])
        # The frame's hash is of the design as it is read, which leaves out unknown keys.
        and canonical(about["design"]) == canonical(bundle.framed.design.as_json())
        and all(map(_is_count, about["drawn"]))
    )
    if not is_usual or bundle.version == 1:
        return bool(is_usual)
    return bool(
        _SALT.fullmatch(about["salt"])
        and isinstance(about["seed_was_chosen"], bool)
        and _is_count(about["unscored"])
        and (about["asked_for"] is None or _is_count(about["asked_for"]))
    )


def _is_kept(bundle: Bundle) -> bool:
    """Each of its records is there, and counts for answers of the frame that have one and the same words."""
    likeness = {answer["id"]: answer["likeness"] for row in bundle.frame for answer in row["answers"]}
    if bundle.version < 5 or bundle.kept.keys() != {"gradings", "rulings"} or not any(bundle.kept.values()):
        return False
    for part, kept in bundle.kept.items():
        made_of = {record["id"]: record["answer"] for record in getattr(bundle, part)}
        for id, answers in kept.items():
            if id not in made_of or answers != sorted(set(answers) & likeness.keys()):
                return False
            if len({likeness[one] for one in [*answers, made_of[id]] if one in likeness}) != 1:
                return False
    return True


def _is_count(value: object) -> bool:
    return type(value) is int and value >= 0


def _is_text(bundle: Bundle, text: Json) -> bool:
    keys = {*_TEXT_KEYS, *(["opening"] if "script" in bundle.about else [])}
    if text.keys() != keys or not isinstance(text["canary"], str):
        return False
    # Format 1 kept whatever other fields an imported message had.
    messages = [*text["conversation"], *text.get("opening", [])] if bundle.version > 1 else []
    return all(message.keys() == {"role", "content"} for message in messages)


def _repeats_and_order(bundle: Bundle) -> Iterator[str]:
    """The chain itself fixes the order of the events and the gradings."""
    for part, key in (("rulings", "id"), ("rounds", "rubric"), ("texts", "answer"), ("gradings", "id")):
        ids = [record[key] for record in getattr(bundle, part)]
        is_sorted_by_id = part == "rulings" or (bundle.version > 1 and part != "gradings")
        if len(set(ids)) < len(ids):
            yield f"{part}.jsonl has a line twice."
        elif is_sorted_by_id and ids != sorted(ids):
            yield f"The lines of {part}.jsonl are out of order."
    if list(bundle.frame) != [bundle_format.as_listed(row) for rows in bundle.framed.ordered for row in rows]:
        yield "frame.jsonl does not list each answer once, as frozen and in drawing order."
