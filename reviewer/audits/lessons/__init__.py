"""A new version of a judge, taught by an audit's grades.

Start at `actions`. `errors` groups what the old judge got wrong, `drafts` has a model draft notes on that,
`comparison` sets the new judge against the old, and `taught` names the grades that may not count for it.
"""
