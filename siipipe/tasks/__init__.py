"""The Luigi tasks."""

from configparser import ConfigParser, RawConfigParser
from functools import partialmethod
from importlib import import_module

# luigi.cfg is UTF-8. Luigi reads it in the locale's encoding, the first time while it is being
# imported, and has no setting for that. So its parser's base class is changed for that moment.
_read_utf8 = partialmethod(RawConfigParser.read, encoding="utf-8")
ConfigParser.read = _read_utf8  # type: ignore[assignment,method-assign]
try:
    from luigi.configuration import LuigiConfigParser
finally:
    del ConfigParser.read
LuigiConfigParser.read = _read_utf8

# Before any task is imported, so that those imports already run with less garbage collection.
import_module("siipipe.tasks.luigi_setup").configure()
