"""How experts' criteria become a rubric, and the checks on cases and criteria.

Start at `consensus`, which turns what three experts did into the stances that `benchmark.retention` counts.
`matching` suggests like criteria, `hints` and `screening` warn, and `diff` compares conversations.
"""
