"""A bundle's manifest.json: how its answers and verdicts were made, as the project recorded it.

It is the run's manifest. That of a paired audit also has its baseline's, under "baseline".
"""

from collections.abc import Iterator

from benchmark.bundles.format import Bundle
from benchmark.formats.records import Json

LONGEST_NAME = 200


def _manifests(bundle: Bundle) -> list[Json]:
    """The run's, and then the baseline's."""
    own = bundle.manifest or {}
    return [own, own["baseline"]] if "baseline" in own else [own]


def _judges_of_the_audit(bundle: Bundle, manifest: Json) -> list[Json]:
    design = bundle.framed.design
    names = [design.names[id] for id in design.judges]
    return [judge for judge in manifest["judges"] if judge["name"] in names]


def problems(bundle: Bundle) -> Iterator[str]:
    """Only its names can be held against the rest of the bundle."""
    design, manifests = bundle.framed.design, _manifests(bundle)
    if [manifest["run"] for manifest in manifests] != [design.names[id] for id in design.runs]:
        yield "manifest.json is not of the runs that were audited."
    for manifest in manifests:
        if len(_judges_of_the_audit(bundle, manifest)) != len(design.judges):
            yield "manifest.json does not list each of the audit's judges once."


def _quoted(name: str) -> str:
    """So that no name can pass for a line of verification's own."""
    return "“" + "".join(filter(str.isprintable, name[:LONGEST_NAME])).replace("”", '"') + "”"


def _source(settings: Json | None, calls: Json | None, otherwise: str) -> str:
    if not settings:
        return otherwise
    reported = ", ".join(map(_quoted, calls["models_reported"])) if calls else ""
    return f"came from {_quoted(settings['model'])}" + (f", reported as {reported}" if reported else "")


def account(bundle: Bundle) -> str:
    """What it says of the models, in sentences."""
    said = []
    for manifest in _manifests(bundle):
        settings = (manifest["plan"] or {}).get("settings")
        source = _source(settings, manifest["generation"], "were not generated in Consilium")
        said.append(f"The answers of {_quoted(manifest['run'])} {source}.")
    run = _manifests(bundle)[0]
    for judge in _judges_of_the_audit(bundle, run):
        otherwise = "are a panel's votes" if judge["panel"] else "were imported"
        source = _source(judge["settings"], judge["judging"], otherwise)
        said.append(f"The verdicts of {_quoted(judge['name'])} {source}.")
        if judge["prompt"] and judge["prompt"]["sha256"]:
            said.append(f"Its prompt's SHA-256 is {_quoted(judge['prompt']['sha256'])}.")
    return " ".join(said)
