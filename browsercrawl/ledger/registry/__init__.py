"""The SQL of the registry: known domains, snapshots, and what became of each domain in each."""
