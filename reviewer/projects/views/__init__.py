"""Pages for invitations and passwords (`accounts`), a project's `settings`, and the `site` as a whole."""
