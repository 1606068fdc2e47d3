"""A guided first visit, and the entry assessment that can open real work."""
