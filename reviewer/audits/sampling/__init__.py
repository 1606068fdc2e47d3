"""Drawing the answers that clinicians will regrade.

Start at `actions`. `population` is what can be drawn, `planner` says what a draw would cost, and `slots`
turns drawn answers into work.
"""
