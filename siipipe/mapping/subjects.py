"""The IRI that a model gives each record, for whatever refers to records from outside it."""

from collections.abc import Collection, Sequence

from siipipe.errors import SiipipeError
from siipipe.mapping import km4city
from siipipe.mapping.model.rules import Model, TermMap
from siipipe.mapping.rows import Term
from siipipe.mapping.tables import Field, InputTable, find_name
from siipipe.mapping.terms import Style, spell
from siipipe.sql import identifier
from siipipe.table import Table


def record_iri_sql(
    model: Model, table: Table, base_iri: str, process: str, namings: Sequence[Collection[str]]
) -> str:
    """SQL over a staging table for each record's IRI, in angle brackets.

    Records are the subjects that are made of one of `namings`, sets of columns that tell them
    apart, of which the first is the key column alone. Longer IRIs than theirs name their parts.
    """
    columns = table.con.execute(f"FROM {table} LIMIT 0").description
    staging = InputTable(table.name, {name: Field(identifier(name)) for name, *_ in columns}, "")
    if model.karma:
        model, staging = km4city.fit(table.con, model, staging, next(iter(namings[0])))
    known = {name.casefold(): field.sql for name, field in staging.fields.items()}

    def read_by(subject: TermMap) -> set[str | None]:
        return {known.get(column.name.casefold()) for column in subject.columns}

    subjects = {one.subject for one in model.maps if one.subject.term_type == "IRI"}
    subjects = {one for one in subjects if one.columns and None not in read_by(one)}
    wanted = [{known[name.casefold()] for name in names} for names in namings if names]
    keyed = [one for one in subjects if any(names <= read_by(one) for names in wanted)]
    if not (keyed or len(subjects) == 1):
        raise SiipipeError(
            f"{model.name}: cannot tell which subjects are the records of {process}."
            " Put {FinalKey} in their rr:template."
        )
    subject = min(keyed or subjects, key=lambda one: (len(one.fill()), one.fill()))
    fields = {
        c: staging.fields[find_name(c.name, staging.fields, "column")] for c in subject.columns
    }
    spelling = spell(subject, fields, Style(base_iri, model.karma, process))
    untidy = {piece.is_plain for piece in spelling.pieces if piece.is_plain}
    return Term(spelling.head, spelling.body(untidy), spelling.tail).sql()
