"""How a run's calls are made: the ledger, leases, workers and limits."""
