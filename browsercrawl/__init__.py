"""A browser-based web-archiving crawler."""

__version__ = "0.3.0"
