"""Services that send a dataset a page at a time, and reading them whole."""
