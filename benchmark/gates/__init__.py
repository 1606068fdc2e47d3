"""Whether a run meets a release policy.

Start at `policy`. `judge_measures` and `audit_measures` give the bounded figures that it is applied to, the
latter from an audit's `samples`. `validation` says when a judge may stand in for clinicians, and `forecasts`
what a sample of a given size could decide.
"""
