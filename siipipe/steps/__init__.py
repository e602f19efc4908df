"""The run, step by step. Start at `chain.py`."""
