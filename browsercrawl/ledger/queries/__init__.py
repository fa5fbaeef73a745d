"""Questions that span several tables, for reports and exports. Nothing here writes."""
