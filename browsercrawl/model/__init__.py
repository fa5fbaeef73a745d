"""URLs and the frozen types that flow between the other packages."""
