"""A project's cases: loading, changing, finding and exporting them.

Start at `import_plan` and `importer` for how a case arrives, and `actions` for what a manager does with it
afterwards. `versions` keeps each wording of a conversation and of its rubric.
"""
