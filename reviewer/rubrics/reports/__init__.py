"""How rubrics came to be. Nothing here changes anything.

Start at `provenance`, for one case. `two_person` labels whatever rests on two clinicians' rubrics.
`consensus` counts how far experts agreed, and `forecast` says when the rest will be done.
"""
