"""The control tables and the staging tables: SQLite, or MySQL."""
