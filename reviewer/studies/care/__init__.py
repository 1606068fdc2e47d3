"""The pages for well-being (`views`), and for time and pay (`pay_views`).

The rules are in `work.people`, since every screen uses them. `repricing` finds the statements that a
change of rates has outdated.
"""
