"""Release policies, and what they decide of a run. The arithmetic is in `benchmark.gates`.

Start at `decisions`. `metrics` reads the run and its audits, `measuring` applies the limits, and `validation`
says whether the judge's scores may count. `evidence_gaps` and `cautions` explain the outcome. `actions`
locks, signs off and retires a gate.
"""
