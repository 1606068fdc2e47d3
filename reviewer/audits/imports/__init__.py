"""Grades that were made elsewhere.

Start at `grades`. `matching` finds what each row is about, and `conflicts` sets it against what is stored.
What is new then goes in through `held_work`, if its clinician was asked for it here, or else `unassigned`.
"""
