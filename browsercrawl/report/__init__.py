"""From the ledger to tables and exports."""
