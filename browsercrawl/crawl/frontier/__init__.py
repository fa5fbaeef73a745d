"""What is fetched next, when, and whether again."""
