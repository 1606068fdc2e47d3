"""What a project may switch on beside its rubrics, runs and audits. Each has a package here."""
