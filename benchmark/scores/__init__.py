"""From a judge's verdicts to a run's score.

Start at `scoring`. `judging` has the judge's prompts and reads its replies. `comparisons`, `lengths` and
`variants` set scores beside each other, and `missing` bounds a score that lacks answers. `criteria`
follows one criterion across cases, and `regressions` finds which of them got worse.
"""
