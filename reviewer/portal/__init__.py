"""What spans the other apps: home pages, files in and out, and running a site.

Start at `dashboard` for a project's first page, `uploads` and `exports` for files, or `management/commands`
for the command line. `archive` moves a project, `erasure` removes text, and `ops` is the operator's.
"""
