"""Real processes are killed under load, and the database is checked: see docs/faults.md."""
