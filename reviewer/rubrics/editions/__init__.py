"""Frozen sets of cases with their rubrics, which runs and audits refer to.

Start at `actions`. `datasheet` describes one edition, and `diff` compares two.
"""
