"""Pages for audits and gates. Start at `grades`, the clinician's screen, or `reports`, the auditor's."""
