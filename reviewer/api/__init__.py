"""The JSON API, and the tokens that open it.

Start at `v1`, which gathers the `routes`. Every call passes `auth` first, and a write then passes
`idempotency`.
"""
