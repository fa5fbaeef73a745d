"""Finding what replay lacks, and fetching it."""
