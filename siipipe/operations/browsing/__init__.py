"""What the console shows: pages of records, searches and maps."""
