"""Whether a run meets a release policy.

Start at `policy`. `judge_measures` and `audit_measures` give the bounded figures that it is applied to, and
`forecasts` says what a sample of a given size could decide.
"""
