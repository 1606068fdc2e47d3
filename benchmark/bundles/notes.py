"""What a reader should know of a bundle that verifies: how its sample came about, and what is not proved."""

from collections.abc import Iterator, Sequence

from benchmark.bundles.format import Bundle
from benchmark.formats.records import Json


def sample_notes(bundle: Bundle) -> Iterator[str]:
    """Whoever chooses a seed, or decides what goes unscored, can steer an audit that is otherwise sound."""
    about, design = bundle.about, bundle.framed.design
    if bundle.version == 1:
        yield "Format 1 does not record whether the seed was chosen by a person or generated."
        yield "Format 1 does not record how many answers were left out as unscored, or were never given."
        return
    if not design.is_sample:
        yield "Nothing was drawn, so the seed plays no part."
    elif about["seed_was_chosen"]:
        yield "The seed was chosen by a person, who could have tried others first to see what each draws."
    else:
        yield "The seed was generated when the design was frozen. Nobody chose it."

    if design.skips_unchanged:
        unchanged = bundle.analysis.main.summary.unchanged
        yield f"Pairs with the same words in both runs, which were not drawn: {unchanged}."

    given = len(bundle.frame) + about["unscored"]
    cause = "as unscored, or for want of a scored partner" if design.is_paired else "as unscored"
    yield f"Answers left out {cause}: {about['unscored']} of {given}."
    if about["asked_for"] is None:
        never_given = 0
        yield "The answers were not generated here, so nothing shows whether more were asked for."
    else:
        never_given = about["asked_for"] - given
        yield f"Answers asked for and not given by the draw: {never_given} of {about['asked_for']}."
    if about["unscored"] or never_given:
        yield "No figure or ruling here tells of an answer that was left out or not given."


def limits(bundle: Bundle, receipts: Sequence[Json]) -> Iterator[str]:
    """`receipts` are the events whose hashes the reader kept."""
    latest = max((event["number"] for event in receipts), default=0)
    has_own_receipt = latest == len(bundle.events)
    if not receipts:
        yield (
            "No receipt was given. Anyone can work out new hashes, so a record that was rewritten whole"
            " would verify too."
        )
    elif not has_own_receipt:
        yield (
            f"The latest receipt is event {latest} of {len(bundle.events)}. Later events, with any grades,"
            " rulings or draws that they record, could have been rewritten or left out."
        )
    if bundle.version == 1:
        yield (
            "This bundle is in format 1, which logged no hashes of its files. Even with a receipt, these"
            " could have been changed: which lines texts.jsonl has; its canaries, openings, and messages'"
            " fields other than role and content; the product version and the script's name; the last digits"
            " of figures; the order of keys, rounds and texts; and the zip's dates and compression. Export"
            " the audit again for a bundle that covers them."
        )
        return
    if bundle.manifest is None:
        yield f"This bundle is in format {bundle.version}, which does not say which models were called."
    else:
        yield "manifest.json is the project's own record. Nothing shows that those models gave these words."
    if "kept" in bundle.about:
        yield (
            "Kept from answers with the same words: {} gradings and {} rulings. Where such an answer is of"
            " another run, the bundle cannot show that its words were the same."
        ).format(len(bundle.kept["gradings"]), len(bundle.kept["rulings"]))
    if not has_own_receipt:
        yield (
            "Only the bundle's own receipt, kept since it was made, covers the files' hashes. Without it,"
            " someone who rewrote the last event could have changed which lines texts.jsonl has, its"
            " canaries and openings, the product version, the script's name and the last digits of figures."
            + (
                " So could anything in manifest.json but the names of runs and judges."
                if bundle.manifest
                else ""
            )
        )
    names = {
        "seed_was_chosen": "whether the seed was chosen",
        "unscored": "how many answers were unscored",
        "asked_for": "how many answers were asked for",
    }
    (frozen,) = bundle.own_details("audit.frozen")
    if late := [words for key, words in names.items() if key not in frozen and bundle.about[key] is not None]:
        yield (
            "Logged when the bundle was made and not when the design was frozen, so covered by no earlier"
            f" receipt: {'; '.join(late)}."
        )
