"""The text, main content and metadata of pages and documents."""
