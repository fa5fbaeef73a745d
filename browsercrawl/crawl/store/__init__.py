"""Writing the archive and the ledger, in that order."""
