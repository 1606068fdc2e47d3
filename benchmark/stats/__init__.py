"""Intervals and agreement statistics, which scores, audits and gates share.

Start at `intervals`, which has the `Figure` that every estimate is returned as. `agreement` compares a
judge with clinicians, and `ceiling` asks whether it does as well as they do with each other. `raters` has
the three coefficients that journals ask for.
"""
