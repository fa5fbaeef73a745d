"""Chromium: tabs, settling and exploring."""
