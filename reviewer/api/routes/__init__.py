"""The routes of version 1, by subject. Each calls the actions that pages do. `identity` is the simplest."""
