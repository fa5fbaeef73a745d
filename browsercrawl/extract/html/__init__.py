"""Parsing HTML and CSS, and finding the URLs in them."""
