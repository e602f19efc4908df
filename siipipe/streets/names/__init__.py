"""A street's name: its words in each language, and which names mean the same street."""
