"""Proposes the fields that give a record its key, address, town, telephone and name."""

import re
from collections.abc import Callable, Collection

from siipipe.records.labels import squash, with_role
from siipipe.records.meaning.semantics import Languages, default_address, default_telephone
from siipipe.records.proposing.hints import hint_pattern, hint_words, plain_words, word_pattern
from siipipe.records.proposing.kinds import AREA, Kind
from siipipe.records.proposing.profile import Profile

_HOUSE_NUMBER = r"\d{1,5}(\.0|[ /]*[a-z]{1,5}|[/-]\d+)?$|s\.?/?n\.?c?\.?$"
_WITH_NUMBER = r"\d+[a-z]? \D|.*\D \d+/?\w?$|.*, ?\d"


def first_template(fields: list[Profile], fits: Callable[[Profile], bool]) -> str | None:
    return next((one.template for one in fields if fits(one)), None)


def key_candidates(fields: list[Profile]) -> list[Profile]:
    """Unique, and labelled as the record's own code. The plainest label comes first."""
    candidates = [
        one
        for one in fields
        if one.is_unique and one.is_labelled("key") and not one.is_labelled("foreign")
    ]
    return sorted(
        candidates, key=lambda one: not hint_pattern("key").fullmatch(plain_words(one.label))
    )


def propose_address(fields: list[Profile], languages: Languages) -> str | None:
    """Many files give the street's type, its name and the house number a field each."""
    types = [one for one in fields if _is_street_type(one)]
    rest = [one for one in fields if one not in types]
    street = max(rest, key=_street_score, default=None)
    if not street or _street_score(street) <= 0:
        return None
    text = street.template
    if types and street.share_of_streets() < 0.5:
        text = f"{types[0].template} {text}"
    others = [one.label for one in rest if one is not street]
    address = default_address(others, text, languages) or text
    if address != text or not (numbers := _house_numbers(street, rest)):
        return address
    is_number_first = languages[0].address_order.startswith("{number}")
    return f"{numbers} {text}" if is_number_first else f"{text} {numbers}"


def _is_street_type(field: Profile) -> bool:
    """Whole words only, since `Hauptstraße` is a street and no type."""
    types = [word for word in hint_words("street_type") if "*" not in word]
    return field.share_with(word_pattern(" ".join(f"^{word}$" for word in types))) >= 0.7


def _street_score(field: Profile) -> float:
    is_other = field.is_labelled("key", "party", "area", "postcode", "website", "house_number")
    if field.is_link or field.share(r"(?s).*[^\W\d_]{2}") < 0.7:
        return 0
    streets = field.share_of_streets()
    # Of two such fields, one may have the house numbers too, or be nearly empty.
    fullness = field.filled / field.records
    worth = streets + min(field.variety, 0.5) + 2 * fullness + field.share(_WITH_NUMBER)
    if with_role("street", [field.label]) or (field.is_labelled("street") and not is_other):
        is_plain = bool(with_role("street", [field.label]))
        return 0 if field.is_labelled("kind") else 1 + is_plain / 2 + worth
    if is_other or not field.is_wordy or fullness < 0.3:
        return 0
    if field.is_labelled("location"):
        return streets * (1 + worth) if streets >= 0.25 else 0
    if field.is_labelled("name"):
        return 0.1 if streets >= 0.8 and not with_role("name", [field.label]) else 0
    return streets if streets >= 0.6 else 0


def _house_numbers(street: Profile, fields: list[Profile]) -> str:
    """Where no label plainly gives it. Odd and even numbers may have a field each."""
    if street.share(_WITH_NUMBER) > 0.3:
        return ""
    numeric = [one for one in fields if one.share(_HOUSE_NUMBER) >= 0.7]
    labelled = [one for one in numeric if one.is_labelled("house_number")][:2]
    if sum(one.filled for one in labelled) > street.records:
        labelled = labelled[:1]
    position = fields.index(street)
    beside = [*fields[position + 1 : position + 3], *fields[max(0, position - 1) : position]]
    bare = [one for one in beside if one in numeric and _is_bare_number(one, street)]
    return " ".join(one.template for one in labelled or bare[:1])


def _is_bare_number(field: Profile, street: Profile) -> bool:
    """`Numero` may also count things; a count takes few different values."""
    rest = hint_pattern("number").sub("", plain_words(field.label)).split()
    is_bare = field.is_labelled("number") and set(rest) <= set(plain_words(street.label).split())
    return is_bare and field.distinct > min(field.filled / 2, 40)


def propose_town(fields: list[Profile]) -> str | None:
    """Unless a record's town is known, one from the next town links to this one's Via Roma."""
    places = [one for one in fields if one.is_wordy and one.share(r".*\d") < 0.2]
    others = ("not_town", "key", "party", "website")
    town = first_template(
        places, lambda one: one.is_labelled("town") and not one.is_labelled(*others)
    )
    # A locality is a hamlet in one town's list, and a town in a region's. The postcodes tell which.
    districts = {text[:3] for one in fields if one.is_labelled("postcode") for text in one.sample}
    return town or first_template(
        places, lambda one: one.is_labelled("locality") and len(districts) > 5
    )


def propose_telephone(fields: list[Profile], languages: Languages) -> str | None:
    return default_telephone([one.label for one in fields], languages) or first_template(
        fields,
        lambda one: one.is_labelled("telephone") and one.share(r"\+?[\d ()/.-]{5,}") >= 0.6,
    )


def propose_name(
    fields: list[Profile], address: Collection[str], kind: Kind | None, has_shapes: bool
) -> str | None:
    """The kind matters: a list of libraries may name them under `Library`."""
    kind_words = word_pattern(kind.words if kind else "")
    is_area = kind.record_class == AREA.record_class if kind else has_shapes
    surname = first_template(fields, lambda one: one.is_labelled("surname"))
    given = [
        one for one in fields if surname and squash(one.label) in ("nome", "nombre", "firstname")
    ]
    # ArcGIS names each placemark after some field, which may be its district or its type.
    others = ("kind",) if is_area else ("kind", "area")
    captions = [
        one.sample for one in fields if one.is_labelled(*others) and not one.is_labelled("name")
    ]
    scores = {
        one.template: _name_score(one, one.label in address, kind_words, is_area)
        for one in fields
        if one not in given and one.sample not in captions
    }
    best = max(scores, key=scores.__getitem__, default=None)
    if best and scores[best] > 0:
        return best
    return f"{given[0].template} {surname}" if given else None


def _name_score(
    field: Profile, is_address: bool, kind_words: re.Pattern[str], is_area: bool
) -> float:
    """0 for a field that is no name. Of the others, a plain label counts most, then variety."""
    words = plain_words(field.label)
    is_of_kind = bool(kind_words.search(words))
    has_letters = field.share(r"(?s).*[^\W\d_]") > 0.8 and not field.is_link
    is_anothers = field.is_labelled("party", "street", "kind") or (
        field.is_labelled("area") and not is_area
    )
    if not has_letters or is_anothers or field.is_labelled("key", "note"):
        return 0
    fullness = field.filled / field.records
    telling = field.variety + fullness
    if field.is_labelled("name"):
        is_bare = bool(hint_pattern("name").fullmatch(words))
        if field.variety < 0.15 and not (is_bare or is_of_kind):
            return 0
        return (3 + is_bare + is_of_kind / 2) * min(1, 0.2 + 2 * fullness) + telling
    if not field.is_wordy or field.variety < 0.1:
        return 0
    if is_address:
        # `Standort` gives a place's name and its street in one.
        return 0.5 if field.is_labelled("naming") and field.share_of_streets() < 0.8 else 0
    if field.variety > 0.2 and (is_of_kind or (is_area and field.is_labelled("area"))):
        return 2 + telling
    if field.share_of_streets() > (0.85 if field.is_labelled("naming") else 0.6):
        return 0
    is_prose = field.share(r"(?s).{70}") > 0.2
    if (field.is_labelled("naming") and field.variety > 0.3) or field.share_with(kind_words) > 0.5:
        return 0 if is_prose else 1 + telling
    is_words = field.share(r"\S*[\d_]\S*$") < 0.2 and not is_prose
    is_free = not field.is_labelled("location", "time", "date", "code", "picture")
    return telling / 2 if is_free and is_words and field.variety > 0.8 and fullness > 0.9 else 0
