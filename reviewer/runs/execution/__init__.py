"""Making the model calls of an operation, within its endpoint's limits and its cost cap.

Start at `operations`. An operation is split into shards, and `worker` is the job that does one. It asks
`ledger` what it may start, calls through `pool`, and decides by `retries` what each outcome leads to.
`batches` does the same through the provider's batches, and `waits` says what holds an operation up.
`calls`, `purposes` and `judging` say what is asked and what a reply becomes.
"""
