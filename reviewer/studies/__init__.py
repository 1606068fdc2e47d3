"""What a project may switch on beside its rubrics, runs and audits. Each has a package here.

Start at `features`, which lists them, and `switching`, which turns them on and off. `exercises` and
`references` are not features: several of the others build on them.
"""
