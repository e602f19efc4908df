"""Fields that mean the same in any dataset: a web site, a postcode, the position."""

from collections.abc import Mapping

from siipipe.records.proposing.field_types import Choice
from siipipe.records.proposing.kinds import EVENT, Kind
from siipipe.records.proposing.profile import Profile

_PAIR = r"\W*-?\d+\.\d{3,}[,; ]+-?\d+\.\d{3,}\W*$"
_GEOMETRY = r'(multi)?(point|polygon|linestring) ?z? ?\(|\{.{0,40}"coordinates"'


def repeats_position(field: Profile) -> bool:
    is_coordinate = field.is_labelled("coordinate") and field.share(r"-?\d{4}|-?\d+[.,]\d{3}") > 0.8
    is_other = field.is_labelled("measure", "quantity", "key")
    return (is_coordinate and not is_other) or field.share(f"{_PAIR}|{_GEOMETRY}") > 0.8


def well_known_properties(
    fields: list[Profile], types: Mapping[str, Choice], kind: Kind
) -> dict[str, str]:
    """From a label to its property. Each property goes to the first field that fits."""
    found: dict[str, str] = {}
    for one in fields:
        if not one.is_labelled("party") and (name := _property(one, types[one.label].type, kind)):
            found.setdefault(name, one.label)
    return {label: name for name, label in found.items()}


def _property(field: Profile, type: str, kind: Kind) -> str | None:
    if type == "email":
        return "schema:email"
    if type == "url" and field.share(r".*\.(jpe?g|png)$") > 0.8:
        return "schema:image"
    if type == "url":
        is_site = field.is_labelled("website") and not field.is_labelled("picture")
        return "schema:url" if is_site else None
    if type in ("date", "dateTime") and kind.record_class == EVENT.record_class:
        ends = {"end": "schema:endDate", "start": "schema:startDate"}
        return next((name for hint, name in ends.items() if field.is_labelled(hint)), None)
    texts = {
        "postcode": "schema:postalCode",
        "fax": "schema:faxNumber",
        "description": "schema:description",
    }
    is_text = type == "text" and field.share(r"\d+\.0$") == 0
    return next((name for hint, name in texts.items() if is_text and field.is_labelled(hint)), None)
