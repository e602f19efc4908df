"""The triples of the streets that a process's records are in."""

from pathlib import Path

from siipipe.build.streets.link import street_details
from siipipe.mapping.engine import write_graph
from siipipe.mapping.model.reader import read_model
from siipipe.prefixes import PREFIXES
from siipipe.table import Table, table_of_rows
from siipipe.workspace.recipe import Recipe

_COLUMNS = dict.fromkeys(("code", "name", "town", "wkt"), "VARCHAR")
_MODEL = (
    "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in PREFIXES.items())
    + """
    @prefix rr: <http://www.w3.org/ns/r2rml#> .
    [] rr:logicalTable [ rr:tableName "streets" ] ;
       rr:subjectMap [ rr:template "{code}" ; rr:class km4c:Road ] ;
       rr:predicateObjectMap
         [ rr:predicate km4c:extendName, rdfs:label ; rr:objectMap [ rr:column "name" ] ],
         [ rr:predicate schema:addressLocality ; rr:objectMap [ rr:column "town" ] ] .
    [] rr:logicalTable [ rr:sqlQuery "SELECT * FROM streets WHERE wkt IS NOT NULL" ] ;
       rr:subjectMap [ rr:template "{code}" ] ;
       rr:predicateObjectMap
         [ rr:predicate gis:hasGeometry ; rr:objectMap [ rr:template "{code}/geometry" ] ] .
    [] rr:logicalTable [ rr:sqlQuery "SELECT * FROM streets WHERE wkt IS NOT NULL" ] ;
       rr:subjectMap [ rr:template "{code}/geometry" ; rr:class gis:Geometry ] ;
       rr:predicateObjectMap
         [ rr:predicate gis:asWKT ;
           rr:objectMap [ rr:column "wkt" ; rr:datatype gis:wktLiteral ] ] ."""
)


def write_streets(staged: Table, recipe: Recipe, out: Path) -> None:
    query = f"SELECT DISTINCT cod_toponimo, address_syn FROM {staged} WHERE cod_toponimo NOT NULL"
    linked = staged.con.execute(query).fetchall() if "register" in recipe.ingredients else []
    if not linked:
        out.touch()
        return
    details = street_details(staged.con, recipe)
    rows = ((code, name, *details.get(code, ())) for code, name in linked)
    write_graph(
        read_model(_MODEL, "the streets graph"),
        table_of_rows(staged.con, _COLUMNS, rows),
        out,
        base_iri=recipe.base_iri,
        table_aliases=["streets"],
        key_column="code",
    )
