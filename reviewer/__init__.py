"""The web application, its commands and its background work."""

__version__ = "0.1.0"
