"""A workspace's settings, process files and dated folders. Plain files only."""
