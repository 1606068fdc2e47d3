"""The one way out for a project's records, an audit's files and the archive.

Start at `catalogue`, which declares each kind of export. `actions` checks, records and writes any of them,
for the pages in `views` and `downloads`, the API and the `export` command. A kind's plan (see `plans`) comes
from `rubrics`, `results`, `audits`, `families` or `activity` if it is a table, and otherwise from
`documents`. `resources` has the tables' columns, `files` their formats, and `responses` sends them over HTTP.
"""
