"""SQL that encodes, completes and checks IRIs."""

import re

from pyoxigraph import NamedNode

from siipipe.mapping.model.rules import Karma
from siipipe.sql import literal

SCHEME = r"[A-Za-z][A-Za-z0-9+.\-]*:"

# RFC 3987, section 2.2.
_PLANES = "".join(rf"\x{{{plane:X}0000}}-\x{{{plane:X}FFFD}}" for plane in range(1, 14))
_UCS = r"\x{A0}-\x{D7FF}\x{F900}-\x{FDCF}\x{FDF0}-\x{FFEF}\x{E1000}-\x{EFFFD}" + _PLANES
_PRIVATE = r"\x{E000}-\x{F8FF}\x{F0000}-\x{FFFFD}\x{100000}-\x{10FFFD}"


def _character(extra: str) -> str:
    return rf"([\w.~!$&'()*+,;={_UCS}{extra}-]|%[0-9A-Fa-f]{{2}})"


_PATH = f"{_character(':@/')}*"
_AUTHORITY = rf"({_character(':')}*@)?({_character('')}*|\[[0-9A-Fa-f]*:[0-9A-Fa-f:.]+\])(:\d*)?"
_IRI = (
    f"{SCHEME}(//{_AUTHORITY}(/{_PATH})?|/?({_character(':@')}{_PATH})?)"
    rf"(\?{_character(':@/?' + _PRIVATE)}*)?(#{_character(':@/?')}*)?"
)

# Patterns for the usual values, which need no repair and no closer look.
PLAIN_PATH = r"[\w~:-][\w.~:-]*(/[\w~:-][\w.~:-]*)*"
PLAIN_IRI = rf"https?://[\w.-]+(/{PLAIN_PATH})?/?(#[\w-]*)?"


def is_iri(text: str) -> bool:
    try:
        NamedNode(text)
    except ValueError:
        return False
    return True


def reaches_path(start: str) -> bool:
    """Whether an IRI that begins so is past its scheme and host, whatever follows."""
    return bool(re.match(f"{SCHEME}(//[^/?#]*[/?#]|[^/])", start))


def is_valid(value: str) -> str:
    return f"regexp_full_match({value}, {literal(_IRI)})"


def percent_encoded(value: str) -> str:
    """R2RML's IRI-safe form, which keeps the accented letters that `url_encode` escapes."""
    runs = f"regexp_extract_all({value}, '[{_UCS}]+|[^{_UCS}]+')"
    encoded = f"if(regexp_matches(run, '^[{_UCS}]'), run, url_encode(run))"
    return (
        f"if(strlen({value}) = length({value}), url_encode({value}),"
        f" array_to_string(list_transform({runs}, lambda run: {encoded}), ''))"
    )


def without_dot_segments(value: str) -> str:
    """A SPARQL parser may resolve `a/../b`, which N-Triples keeps; it leaves `%2E.` alone."""
    for _ in range(2):  # neighbouring segments share a slash
        value = rf"regexp_replace({value}, '(^|/)\.(\.?([/?#]|$))', '\1%2E\2', 'g')"
    return value


def completed(value: str, base_iri: str | None) -> str:
    """R2RML puts the base in front of a relative IRI, without resolving it."""
    if base_iri is None:
        return value
    return f"if(regexp_matches({value}, '^{SCHEME}'), '', {literal(base_iri)}) || {value}"


def karma_cleaned(value: str, karma: Karma) -> str:
    """Karma touches only space, comma, backtick and apostrophe."""
    if karma.percent_encodes:
        for character in " ,`'":
            value = f"replace({value}, {literal(character)}, '%{ord(character):02X}')"
        return value
    # The first of the four is dropped; after it, spaces are dropped and the others become `_`.
    return f"translate(regexp_replace({value}, '[ ,`'']', ''), ',`'' ', '___')"


def karma_expanded(value: str, karma: Karma) -> str:
    """Takes an IRI out of its angle brackets, or expands its prefix if the model declares it."""
    expansions = "".join(
        f" WHEN starts_with({value}, {literal(prefix + ':')})"
        f" THEN {literal(namespace)} || {value}[{len(prefix) + 2}:]"
        for prefix, namespace in karma.prefixes.items()
        if prefix not in ("http", "https")
    )
    return f"CASE WHEN {value} LIKE '<%>' THEN {value}[2:-2]{expansions} ELSE {value} END"
