"""Fetching, rendering and reading one URL."""
