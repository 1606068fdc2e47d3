"""From a conversation to its agreed rubric.

`cases` are loaded, each goes through one of the `rounds`, and `editions` freeze the results. `reports` say
how that went. Start at `kinds`, the four kinds of work in a round.
"""
