"""Keeping a named graph equal to a file: a process's, the shared ones, or a folder's."""
