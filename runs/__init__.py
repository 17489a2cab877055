"""Model calls as work items in a database ledger, done by Celery workers."""
