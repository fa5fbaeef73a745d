"""Waiting until a page has done all that it is going to do."""
