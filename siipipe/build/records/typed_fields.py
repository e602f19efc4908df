"""Checks a download's fields against [publish]: what does not fit, and what is not listed."""

from siipipe.build.published import property_fields, published_fields
from siipipe.errors import SiipipeError
from siipipe.readers.contract import Reading
from siipipe.records.labels import find_label
from siipipe.records.meaning.semantics import Semantics
from siipipe.records.problems import Problem, listed_problem
from siipipe.records.sheet import ABSENT, Sheet
from siipipe.records.templates import FIELD
from siipipe.records.typed import numbers
from siipipe.records.typed.misfits import find_misfits
from siipipe.records.typed.types import NUMBERS, Reader
from siipipe.table import Table
from siipipe.workspace.recipe import Recipe

# A rarer field, such as one of remarks, may well be emptied. That holds no download back.
_COMMON_SHARE = 0.2


def check_types(semantics: Semantics, keys: Table, recipe: Recipe) -> dict[str, Problem]:
    """The misfits of each field that has any. Values that would be misread are blanked."""
    sheet = semantics.sheet
    for title in recipe.settings.publish:
        if (label := find_label(title, sheet.values)) and label not in sheet.labels:
            raise SiipipeError(f"`{title}` is under [publish] and in `ignore`. Take it out of one.")
    readers = {field.label: field.reader for field in published_fields(recipe, sheet.labels)}
    for label in sheet.decimals & readers.keys():
        if _takes_comma_from_language(readers[label]):
            sheet.values[label] = numbers.unmistakable(sheet.values[label])
    # As in the staging table, whose text the model reads.
    texts = {label: f"replace({sheet.values[label]}, chr(10), ' ')" for label in readers}
    rendered, templates = semantics.properties(), recipe.settings.typed_properties()
    properties = {field.title: field for field in property_fields(recipe, rendered)}
    for field in properties.values():
        whole = FIELD.fullmatch(templates[field.title].value)
        is_number = whole and find_label(whole[1], sheet.values) in sheet.decimals
        if is_number and _takes_comma_from_language(field.reader):
            rendered[field.label] = numbers.unmistakable(rendered[field.label])
            semantics.safe_properties[field.label] = rendered[field.label]
        readers[field.title], texts[field.title] = field.reader, rendered[field.label]
    misfits = find_misfits(sheet.table, keys, texts, readers)
    for name, text in misfits.safe_texts.items():
        if name in properties:
            semantics.safe_properties[properties[name].label] = text
        else:
            sheet.values[name] = text
    return misfits.problems


def _takes_comma_from_language(reader: Reader) -> bool:
    return reader.type in NUMBERS and not reader.format and reader.decimal_mark == numbers.COMMA


def common_fields(sheet: Sheet, recipe: Recipe, filled: dict[str, int]) -> list[str]:
    """The published fields whose loss is to be noticed."""
    least = _COMMON_SHARE * sheet.table.count()
    labels = [field.label for field in published_fields(recipe, sheet.labels)]
    return [one for one in labels if filled[one] >= least or sheet.published.get(one) == ABSENT]


def unlisted_fields(
    sheet: Sheet, source: Reading, recipe: Recipe, used: list[str]
) -> list[Problem]:
    """With [publish], a field that has values is either in the graph or reported."""
    if not recipe.settings.publish:
        return []
    listed = {
        find_label(one, sheet.labels) for one in [*recipe.settings.publish, *source.positional]
    }
    others = {
        label: sheet.values[label]
        for label, text in sheet.published.items()
        if label not in listed and label not in used and text != ABSENT
    }
    if not others:
        return []
    from siipipe.records.proposing.profile import distinct_values, profile_fields
    from siipipe.records.proposing.well_known import repeats_position

    profiles = profile_fields(distinct_values(sheet.table, others), others, sheet.table.count())
    is_placed = sheet.table.count("lon IS NOT NULL") > 0
    labels = [
        one.label for one in profiles if one.filled and not (is_placed and repeats_position(one))
    ]
    return listed_problem("fields that are not published until [publish] lists them", labels)
