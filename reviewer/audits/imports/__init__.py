"""Grades that were made elsewhere.

Start at `grades`. `matching` finds what each row is about, and `conflicts` sets it against what is stored.
"""
