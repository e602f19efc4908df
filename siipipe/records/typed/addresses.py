"""Web and e-mail addresses as IRIs. Each function gives SQL, NULL for what is no such address."""

from urllib.parse import quote

from siipipe.records.typed.numbers import matches
from siipipe.sql import literal

_HOST = r"(?:[\pL\d_](?:[\pL\d_-]*)\.)+"
_CHARACTER = r"(?:[\pL\w.~!$&'()*+,;=:@/?-]|%[0-9A-Fa-f]{2})"
_URL = rf"(?i:https?|ftp)://(?:{_HOST})?[\pL\d-]+(?::\d+)?(?:[/?]{_CHARACTER}*)?(?:#{_CHARACTER}*)?"
_WITH_NO_SCHEME = rf"{_HOST}[A-Za-z]{{2,}}(?::\d+)?(?:[/?#].*)?"
_FILE_NAME = r"(?i)[^/]*\.(jpe?g|png|gif|tiff?|pdf|docx?|xlsx?|csv|zip|html?|txt|xml|kml|dwg)"
_EMAIL = rf"[\pL\w.+'&=-]+@{_HOST}[A-Za-z]{{2,}}"
_TO_ESCAPE = ' "<>[\\]^`{|}’–°'


def url(value: str) -> str:
    is_bare = f"{matches(value, _WITH_NO_SCHEME)} AND NOT {matches(value, _FILE_NAME)}"
    whole = f"if({is_bare}, 'https://', '') || {value}"
    escaped = rf"regexp_replace({whole}, '%([^0-9A-Fa-f]|$)', '%25\1', 'g')"
    for character in _TO_ESCAPE:
        escaped = f"replace({escaped}, {literal(character)}, {literal(quote(character))})"
    # Only a file's name has spaces. After anything else come a remark or a second address.
    is_one = rf"{matches(value, r'[^ ]+|[^ ]+/[^ /:]+( [^ /:]+)+[.][A-Za-z]{3,4}')}"
    is_one += rf" AND NOT regexp_matches({value}, '[;,|](https?:|www\.)| www\.')"
    return (
        f"CASE WHEN NOT ({is_one}) THEN NULL WHEN {matches(value, _URL)} THEN {value}"
        f" ELSE nullif(regexp_extract({escaped}, {literal(f'^{_URL}$')}), '') END"
    )


def iri(value: str) -> str:
    """Whole, or a name under `base_iri`."""
    return f"CASE WHEN {matches(value, f'{_CHARACTER}+(#{_CHARACTER}*)?')} THEN {value} END"


def email(value: str) -> str:
    address = f"regexp_extract({value}, {literal(f'^(?i:mailto:)?<?({_EMAIL})>?[;,.]?$')}, 1)"
    return f"('mailto:' || nullif({address}, ''))"
