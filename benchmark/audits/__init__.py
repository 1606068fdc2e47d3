"""Sampling answers for clinicians to regrade, and estimating what they would have scored.

Start at `estimation`, the estimator. Before it come `design`, `strata`, `sample_size` and `sampling`. After
it, `analysis` works out every figure of an audit, and `findings` says which of them may be claimed.
`criteria` follows one criterion across cases.
`queues` and `grading_time` are about the order of clinicians' work, and how long it takes.
"""
