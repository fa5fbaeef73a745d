"""Telling what kind of page this is, and what it shows about its site."""
