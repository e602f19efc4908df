"""CSV files, workbooks and JSON."""
