"""From a download's files to stored records. `keyed.py` puts the other parts in order."""
