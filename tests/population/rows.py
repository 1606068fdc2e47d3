"""Rows of an audit's frame, with everything that a test does not care about filled in."""


def frame_row(case_id, points, *verdicts, answer_no=1, lengths=(1000, 1000), axes=None, **attributes):
    """`verdicts` has, for each run, a row for each judge. An answer's id is `case/number/run`."""
    return {
        "case": case_id,
        "case_id": case_id,
        "answer_no": answer_no,
        "rubric": "rubric",
        "rubric_digest": "digest",
        "agreed": False,
        "criteria": list("abcdefgh"[: len(points)]),
        "points": list(points),
        "axes": list(axes or [""] * len(points)),
        "attributes": attributes,
        "tags": [],
        "answers": [
            {"id": f"{case_id}/{answer_no}/{side}", "likeness": "", "length": lengths[side], "verdicts": said}
            for side, said in enumerate(verdicts)
        ],
    }
