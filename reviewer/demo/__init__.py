"""The example projects, the walk through one of them, and their one-click sign-in.

A first visit is the walk: `walk_builder` makes its project, and `walk` has its steps. `builder` makes the
larger project, and the modules that are named for a study add its part. The data is in `fixtures/demo`.
"""
