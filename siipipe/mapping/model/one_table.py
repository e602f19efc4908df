"""A process has one table, which its model may call by any one name."""

from collections.abc import Collection

from siipipe.errors import SiipipeError
from siipipe.mapping.model.rules import Model, TriplesMap


def require_one_table(model: Model, aliases: Collection[str]) -> None:
    """Two tables would both be read as the staging table, which gives false triples."""
    own = {alias.casefold() for alias in aliases}

    def table(triples_map: TriplesMap) -> str | None:
        name = triples_map.table.text.strip('"`').casefold()
        return None if triples_map.table.is_query or name in own else name

    pairs = [
        (child, model.maps[rule.parent.number])
        for child in model.maps
        for rule in child.rules
        if rule.parent
    ]
    named = [one for one in model.maps if not one.table.is_query]
    for one, other in pairs + [(named[0], later) for later in named[1:]]:
        if table(one) != table(other):
            first, second = ("X" if m.table.is_query else m.table.text for m in (one, other))
            raise SiipipeError(
                f"{model.name} reads two tables, `{first}` and `{second}`, and a process has only"
                " one. Give each table a process and a model of its own, or map both files with"
                ' `siipipe map`. If both mean this process\'s table, write rr:tableName "X".'
            )
