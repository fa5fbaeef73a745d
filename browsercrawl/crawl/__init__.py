"""One crawl's life: wiring, scheduling, visiting and verifying."""
