"""Criteria that many cases share.

`identities` says which criteria are one, and `actions` changes the library. `standing` gives each case the
standing criteria that reach it, and `sets` has a round agree them.
"""
