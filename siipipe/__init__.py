"""siipipe keeps a city's knowledge graph true to its open-data files."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from siipipe.errors import SiipipeError as SiipipeError

if TYPE_CHECKING:
    from siipipe.library import Workspace as Workspace

# `luigi --module siipipe` finds the tasks here. Other commands are spared Luigi's import.
if "luigi" in sys.modules:
    import_module("siipipe.tasks.chain")


def __getattr__(name: str) -> Any:
    """`Workspace` and the Luigi tasks are imported when they are asked for."""
    if name[:1].isupper():
        home = "siipipe.library" if name == "Workspace" else "siipipe.tasks.chain"
        return getattr(import_module(home), name)
    raise AttributeError(f"module 'siipipe' has no attribute {name!r}")
