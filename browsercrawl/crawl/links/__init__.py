"""Putting found links, and the profile's seeds, before the scope."""
