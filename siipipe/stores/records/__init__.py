"""The record store: embedded, or HBase."""
