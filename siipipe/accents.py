"""Text without its accents, for comparing words however they were typed."""

import re
import unicodedata

# Accents, and the optional vowel points of Hebrew and Arabic. Other scripts' marks make letters.
_ACCENT = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652]")


def without_accents(text: str) -> str:
    """Ligatures and the like are spelt out too: `ﬁ` is `fi`."""
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
