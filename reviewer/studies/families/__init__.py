"""Variants of a case that change one fact, and whether a model's answer changes with it.

Start at `actions`, which makes a variant. `contrasts` asks clinicians about the two answers.
`pairing` says whether a reworded pair still differs in one fact.
"""
