"""The record store, the database and the triple store. Each is a copy of the dated folders."""
