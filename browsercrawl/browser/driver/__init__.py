"""Chromium, its tabs and their frames."""
