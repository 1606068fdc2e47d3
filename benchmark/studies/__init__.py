"""The prompts and figures of the optional studies. Nothing else in `benchmark` depends on them.

Each module stands alone: `lay` for lay users' rubrics, `synthesis` for model-written cases,
`continuations` for conversations with a simulated user, and `calibration` for agreement within a team.
"""
