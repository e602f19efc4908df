"""Reading a workspace: its state, history and data."""
