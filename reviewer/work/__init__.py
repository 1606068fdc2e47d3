"""Assignments of every kind: who may do what, who gets it, and what it hides from them.

Start at `kinds`, which says what a kind of work declares, and then `routing` and `assignments`. `blinding`
guards every secret. `jobs` and `sweep` are the background work of all apps.
"""
