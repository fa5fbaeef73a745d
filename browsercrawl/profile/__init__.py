"""From YAML to a validated profile."""
