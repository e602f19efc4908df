"""A run's bookkeeping: receipts, recovery after a kill, failures and the webhook."""
