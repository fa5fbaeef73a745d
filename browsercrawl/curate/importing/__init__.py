"""Taking in WARC, ARC and WACZ files that other tools wrote."""
