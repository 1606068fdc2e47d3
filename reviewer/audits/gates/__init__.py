"""Release policies, and what they decide of a run. The arithmetic is in `benchmark.gates`.

Start at `decisions`. `metrics` reads the run and its audits, and `evidence_gaps` and `cautions` explain the
outcome. `actions` locks, signs off and retires a gate.
"""
