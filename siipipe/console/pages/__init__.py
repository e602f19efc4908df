"""The console's pages and endpoints."""
