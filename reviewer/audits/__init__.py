"""Clinicians regrade a sample of a run's answers, and that says how far the judge can be trusted.

Start at `sampling`. The answers then get `grades` and, where people differ, `rulings`. `reports` estimates
from them, `gates` decides on a release, and `exports` writes the files. `imports` takes grades from
elsewhere, and `lessons` teaches a judge with them. `releases` takes these steps in order, and `trend` follows
the results.
"""
