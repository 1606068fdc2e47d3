"""Running a site: logs, probes, the operator's page, and backups."""
