"""The SQLite ledger: all SQL and its migrations."""
