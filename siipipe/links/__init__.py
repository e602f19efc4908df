"""Links between the records of two processes: by key, by area, and to the same place."""
