"""What pages, commands and the API say of a run. Nothing here changes anything.

Start at `scores`, and at `summary` for a run's report. `missing`, `causes` and `shortfalls` account for the
answers that a score leaves out. `shared_criteria` follows a criterion across cases, once `shared_uses` has
found it in their rubrics. `regressions` compares two runs, with the `comparison_` modules and
`changed_cases`. The `leaderboard` and the trend set many runs side by side as `entrants`, read from `packed`.
"""
