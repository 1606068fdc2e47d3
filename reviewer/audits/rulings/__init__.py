"""An adjudicator's decisions on disputed grades and on suspected serious failures.

Start at `actions`. `disputes` and `failures` find what needs a ruling, and `concerns` is what a gate is
told of them.
"""
