"""siipipe keeps a city's knowledge graph true to its open-data files."""

import sys
from importlib import import_module
from typing import Any

# `luigi --module siipipe` finds the tasks here. Other commands are spared Luigi's import.
if "luigi" in sys.modules:
    import_module("siipipe.tasks.chain")


def __getattr__(name: str) -> Any:
    """`from siipipe import LoadTriples`, for other people's Luigi code."""
    if name[:1].isupper():
        return getattr(import_module("siipipe.tasks.chain"), name)
    raise AttributeError(f"module 'siipipe' has no attribute {name!r}")
