"""Invented Karma models that name their columns as Km4City's jobs did, over the staging table."""

import pytest

from siipipe.errors import SiipipeError
from siipipe.mapping.model.template import service_template
from siipipe.prefixes import PREFIXES, expand
from tests.mapping.helpers import in_pipeline
from tests.mapping.test_karma import karma

RESOURCE = "http://www.disit.org/km4city/resource/"
STAGED = {
    "FinalKey": "F1",
    "name": "Fontanella",
    "streetAddress": "VIA DEL PRUNO",
    "civic": None,
    "lat": "43.5",
    "lon": "11.25",
    "objectType": "Drinking_fountain",
    "telephoneNumber": "055 1",
    "note": "Fresca",
    "cod_toponimo": "RT1TO",
    "geometryWkt": None,
}
SERVICE = "F1 rdf:type km4c:RegularService"


def node(kind: str, key: str, *pairs: str, base: str = RESOURCE) -> str:
    """A pair is a predicate, then a column or `>` and another node's local class name."""
    text = (
        f'km-dev:{kind.partition(":")[2]} rr:logicalTable [ rr:tableName "fountains_kmz" ] ;'
        f' rr:subjectMap [ rr:class <{expand(kind)}> ; rr:template "{base}{{{key}}}" ]'
    )
    for predicate, value in map(str.split, pairs):
        is_link = value.startswith(">")
        target = f"rr:parentTriplesMap km-dev:{value[1:]}" if is_link else f'rr:column "{value}"'
        text += f"; rr:predicateObjectMap [ rr:predicate <{expand(predicate)}> ;"
        text += f" rr:objectMap [ {target} ] ]"
    return text + " ."


def service(*pairs: str, key: str = "FinalKey") -> str:
    return node("km4c:RegularService", key, *pairs)


def run(folder, maps: str, *changes: dict) -> tuple[set[str], str]:
    """The triples with short names, and the warnings."""
    rows = [STAGED | change for change in changes or [{}]]
    lines, report = in_pipeline(
        folder, karma(maps), " ".join(rows[0]), [list(row.values()) for row in rows]
    )
    text = "\n".join(lines).replace(RESOURCE, "").replace("<", "").replace(">", "")
    for prefix, namespace in PREFIXES.items():
        text = text.replace(namespace, f"{prefix}:")
    return {line.removesuffix(" .") for line in text.splitlines()}, "\n".join(report.warnings)


def test_a_missing_column_is_filled_by_what_it_feeds(tmp_path):
    maps = service(
        *("geo:lat lt", "geo:long longitude", "skos:example subClass", "schema:name SchemaName"),
        *("schema:streetAddress address", "schema:telephone phone", "skos:note notes"),
        *("km4c:districtCode district", "km4c:type type", "km4c:isInRoad >Road"),
    ) + node("km4c:Road", "toponimo", "dcterms:identifier toponimo")
    triples, warnings = run(tmp_path, maps, {"QUARTIERE": "3", "TIPOLOGIA": "a muro"})
    assert triples == {
        SERVICE,
        "F1 rdf:type km4c:Drinking_fountain",
        'F1 geo:lat "43.5"',
        'F1 geo:long "11.25"',
        'F1 schema:name "Fontanella"',
        'F1 schema:streetAddress "VIA DEL PRUNO"',
        'F1 schema:telephone "055 1"',
        'F1 skos:note "Fresca"',
        'F1 km4c:districtCode "3"',
        'F1 km4c:type "a muro"',
        "F1 km4c:isInRoad RT1TO",
        "RT1TO rdf:type km4c:Road",
        'RT1TO dcterms:identifier "RT1TO"',
    }
    assert not warnings


def test_the_sources_own_field_comes_first(tmp_path):
    triples, _ = run(tmp_path, service("schema:telephone phone"), {"PHONE": "112"})
    assert triples == {SERVICE, 'F1 schema:telephone "112"'}


def test_what_nothing_can_fill_is_left_out_and_named(tmp_path):
    maps = service(
        *("schema:streetAddress endStreet", "schema:streetAddress address_syn"),
        *("schema:postalCode cap", "km4c:hasAccess >Entry"),
    ) + node("km4c:Entry", "door", "geo:lat doorLat")
    triples, warnings = run(tmp_path, maps, {"address_syn": "VIA OLMO"})
    assert triples == {SERVICE, 'F1 schema:streetAddress "VIA OLMO"'}
    assert "nothing for `cap`, `door`, `doorLat`, `endStreet`, so" in warnings


def test_only_a_shape_gets_a_geometry(tmp_path):
    maps = service("gis:hasGeometry >Geometry") + node("gis:Geometry", "idShape", "gis:asWKT line")
    line = "LINESTRING (1 2, 3 4)"
    assert run(tmp_path, maps, {"geometryWkt": line}, {"FinalKey": "F2"})[0] == {
        SERVICE,
        "F2 rdf:type km4c:RegularService",
        "F1 gis:hasGeometry F1/geometry",
        "F1/geometry rdf:type gis:Geometry",
        f'F1/geometry gis:asWKT "{line}"',
    }


def test_the_key_names_one_service_only(tmp_path):
    assert run(tmp_path, service(key="code")) == ({SERVICE}, "")
    maps = service(key="host") + node("km4c:TransverseService", "finalKey")
    assert run(tmp_path, maps)[0] == {"F1 rdf:type km4c:TransverseService"}


def test_a_model_of_something_else_is_refused(tmp_path):
    with pytest.raises(SiipipeError, match=r"no column `recordID`.* Also missing: `latBus`\.$"):
        run(tmp_path, node("km4c:AVMRecord", "recordID", "geo:lat latBus"))


def test_a_jobs_own_table_may_be_the_source(tmp_path):
    given = {"objectType": None, "source_objectType": "bike_rack", "source_civic": "12/R"}
    triples, _ = run(tmp_path, service("skos:example objectType", "km4c:houseNumber civic"), given)
    assert triples == {SERVICE, "F1 rdf:type km4c:Bike_rack", 'F1 km4c:houseNumber "12/R"'}


@pytest.mark.parametrize(
    ("maps", "rows", "warning"),
    [
        (service("skos:example subClass"), [{"objectType": None}], "Set `category`"),
        (node("km4c:Service", "FinalKey", base="http://localhost:8080/source/"), [], "editor"),
    ],
    ids=["no class", "editor's base"],
)
def test_a_doubtful_graph_gets_one_warning(tmp_path, maps, rows, warning):
    (only,) = run(tmp_path, maps, *rows)[1].splitlines()
    assert warning in only


def test_keys_that_would_merge_are_refused(tmp_path):
    with pytest.raises(SiipipeError, match="would become one service"):
        run(tmp_path, service(), {"FinalKey": "A 1"}, {"FinalKey": "A1"})


def test_properties_find_the_services_whatever_the_keys_case():
    text = karma(service(key="finalKey") + node("km4c:Road", "road"))
    assert service_template(text, "m", None) == RESOURCE + "{finalKey}"
