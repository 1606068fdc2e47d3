"""Criteria that many cases share.

Start at `library`, which says which criteria are one, and which stand for a case. `actions` and `importer`
change it, `sets` has a round agree its standing criteria, and `following` then remakes the cases' rubrics.
"""
