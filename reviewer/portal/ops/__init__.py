"""Running a site: the server, logs, probes, backups and the operator's page.

Start at `server` for `consilium serve`, `database` for what every command does first, or `backups`.
"""
