"""The web application, its commands and its background work."""
