"""The dashboard's pages for curating."""
