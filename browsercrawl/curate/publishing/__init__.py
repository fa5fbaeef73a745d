"""A collection as a static site for readers."""
