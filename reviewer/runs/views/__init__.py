"""Pages for runs, judges and endpoints. Start at `reports`, which has the list of runs."""
