"""Drawing the answers that clinicians will regrade.

Start at `actions`. `choices` is what an auditor may decide, `population` is what can be drawn, and `planner`
says what a draw would cost, at the `pace` of grading. `slots` turns drawn answers into work, less the
`kept_grades`, and `follow_up` sends it out. `workload` counts that work for a draw of any size.
"""
