"""Whether a link, request or socket message might change the site. `rules.py` decides; the rest reads the signs."""
