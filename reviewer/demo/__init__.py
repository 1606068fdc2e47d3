"""The example project and its one-click sign-in.

Start at `builder`, which makes it from `fixtures/demo`. The modules that are named for a study add its
part.
"""
