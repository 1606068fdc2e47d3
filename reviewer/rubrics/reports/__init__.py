"""How rubrics came to be. Nothing here changes anything.

Start at `provenance`, for one case. `consensus` counts how far experts agreed, and `forecast` says when the
rest will be done.
"""
