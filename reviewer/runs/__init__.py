"""Runs and their answers, and judges and their verdicts.

They are made by calling models or come from files. For the first, start at `definitions` and go on to
`execution`. For the second, see `imports`. `reports` scores them.
"""
