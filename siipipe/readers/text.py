"""Which encoding a file's text is in. Firefox's detector, chardetng, tells the older ones."""

import codecs
import re
from io import BytesIO
from itertools import islice

from siipipe.errors import SiipipeError
from siipipe.readers.archive import marked_encoding

_SAMPLE_LINES, _SAMPLE_BYTES = 5000, 2**18
# The detector uses the web's names, which stand for Windows's wider forms.
_PYTHON_NAMES = {
    "Shift_JIS": "cp932",
    "EUC-KR": "cp949",
    "GBK": "gb18030",
    "Big5": "cp950",
    "windows-874": "cp874",
}


class UnsureEncodingError(SiipipeError):
    """The text could be Western European, or something else."""


def text_encoding(data: bytes, stated: str | None) -> str:
    """The `encoding` setting if there is one, and otherwise what the bytes are."""
    encoding = stated or marked_encoding(data) or "utf-8"
    if _fits(data, encoding):
        return "utf-8-sig" if codecs.lookup(encoding).name in ("utf-8", "ascii") else encoding
    if stated:
        raise SiipipeError(
            f"the text is not in the encoding `{stated}`. Correct or remove `encoding`."
        )
    if encoding == "utf-16":
        raise SiipipeError("the file is cut short inside a letter. Download it again.")
    if is_mostly_utf8(data):
        raise _mixed()
    return _detected(data)


def is_mostly_utf8(data: bytes) -> bool:
    """Whether at least half of the letters beyond ASCII are UTF-8's."""
    text = data.decode(errors="replace")
    return 2 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore"))


def has_utf8_accents(data: bytes) -> bool:
    return bool(re.search(rb"\xc3[\xa0-\xbc]", data))  # from à to ü


def _detected(data: bytes) -> str:
    from chardetng_py import detect

    # Words in ASCII tell it nothing, and one that every row repeats would outweigh the others.
    lines = b" ".join(islice((line for line in BytesIO(data) if not line.isascii()), _SAMPLE_LINES))
    words = [word for word in dict.fromkeys(lines.split()) if not word.isascii()]
    sample = b" ".join([*words, b""])[:_SAMPLE_BYTES].rpartition(b" ")[0] + b" "
    # It gives no confidence. It is sure if being told that the site is Western changes nothing.
    guesses = (detect(sample, tld=site) for site in (None, b"it"))
    found = list(dict.fromkeys(_PYTHON_NAMES.get(name, name).lower() for name in guesses))
    if found == ["windows-1252"] and has_utf8_accents(data):
        raise _mixed()
    if len(found) == 1 and _fits(data, found[0]):
        return found[0]
    raise _unsure(words, found)


def _fits(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except (UnicodeError, LookupError):
        return False
    return True


def _mixed() -> SiipipeError:
    return SiipipeError(
        "the text is only partly UTF-8: it mixes encodings, or is cut short inside a letter."
        ' Tell its publisher, or set encoding = "latin-1" to read it with garbled accents.'
    )


def _unsure(words: list[bytes], found: list[str]) -> SiipipeError:
    kind = UnsureEncodingError if "windows-1252" in found else SiipipeError
    if len(found) == 1:  # it does not fit; these two the detector does not know
        found = [*found, "cp850", "mac-roman"]
    telling = [word for word in words if len({word.decode(e, "replace") for e in found}) > 1]
    examples = b" ".join(word[-40:] for word in (telling or words)[:3])
    choices = "".join(
        f'\n  encoding = "{name}" reads {examples.decode(name, "replace")!r}' for name in found
    )
    return kind(
        "the text is not UTF-8, and its letters do not prove which encoding it is in."
        f" Set `encoding` (or give --encoding) to the one that reads right:{choices}"
    )
