"""Archiving what a person loads in a visible browser."""
