"""A project's pages that draw on several apps. Start at `home`."""
