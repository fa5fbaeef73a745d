"""Zoomable pictures, which come as tiles."""
