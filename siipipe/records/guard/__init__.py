"""Holds back a download that looks like an accident. Start at `verdict.py`."""
