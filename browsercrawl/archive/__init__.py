"""WARC files, their CDXJ indexes, and WACZ packages."""
