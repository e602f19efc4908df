"""What a capable user would write without siipipe: lxml, Morph-KGC, and a fresh Oxigraph store."""

import subprocess
import sys
from pathlib import Path

from benchmarks.measuring import Cost, measure

BASE = "http://www.disit.org/km4city/resource/"
_ENVIRONMENTS = Path(__file__).parents[1] / ".bench"
_PACKAGES = {
    "morph": ["morph-kgc==2.10.0", "lxml"],
    "maplib": ["maplib==0.20.26"],
    "splink": ["splink==5.0.0", "pyarrow"],
}
_FIELDS = ["ID", "QUARTIERE", "INDIRIZZO", "TELEFONO", "TIPO", "STATO"]

# The labels and values of a description, in turn, in the way that suits each layout.
_CELLS = {
    "geoserver": 'zip(html.find_class("atr-name"), html.find_class("atr-value"))',
    "arcgis": 'html.find(".//td/table")',
}

_PARSE = """
import csv, sys, zipfile
import lxml.etree, lxml.html

KML = "{{http://www.opengis.net/kml/2.2}}"
with open("table.csv", "w", newline="") as out, zipfile.ZipFile(sys.argv[1]) as archive:
    table = csv.writer(out)
    table.writerow(["key", "lon", "lat", "note", *{columns}])
    for _, mark in lxml.etree.iterparse(archive.open("doc.kml"), tag=KML + "Placemark"):
        html = lxml.html.fromstring(mark.findtext(KML + "description"))
        fields = {{label.text: value.text for label, value in {cells}}}
        lon, lat = mark.findtext(KML + "Point/" + KML + "coordinates").strip().split(",")[:2]
        notes = [k + ": " + fields[k] for k in ("QUARTIERE", "TIPO", "STATO") if k in fields]
        key = fields.get("ID", mark.get("id"))
        table.writerow([key, lon, lat, "; ".join(notes), *map(fields.get, {columns})])
        mark.clear()
        while mark.getprevious() is not None:
            del mark.getparent()[0]
"""

_PREFIXES = """
@prefix rr: <http://www.w3.org/ns/r2rml#> . @prefix rml: <http://semweb.mmlab.be/ns/rml#> .
@prefix ql: <http://semweb.mmlab.be/ns/ql#> . @prefix v: <http://www.w3.org/2006/vcard/ns#> .
@prefix sii: <http://www.disit.dinfo.unifi.it/SiiMobility#> .
@prefix geo: <http://www.w3.org/2003/01/geo/wgs84_pos#> .
@prefix gis: <http://www.opengis.net/ont/geosparql#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""

_LOAD = f"""
import shutil, pyoxigraph as ox
shutil.rmtree("usual-store", ignore_errors=True)
graph = ox.NamedNode("{BASE}Servizi/p")
ox.Store("usual-store").bulk_load(path="usual.nt", to_graph=graph, lenient=True)
"""


def _triples_map(subject: str, objects: list[tuple[str, str]], table: str = "table.csv") -> str:
    pairs = ", ".join(f"[ rr:predicate {name} ; rr:objectMap [ {how} ] ]" for name, how in objects)
    return (
        f'[] a rr:TriplesMap ; rml:logicalSource [ rml:source "{table}" ;'
        f' rml:referenceFormulation ql:CSV ] ; rr:subjectMap [ rr:template "{BASE}{subject}" ] ;'
        f" rr:predicateObjectMap {pairs} .\n"
    )


def _model(is_full: bool) -> str:
    """Ten triples to a record; or the 22 that `siipipe add` proposes for these placemarks."""
    kind, name = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>", '"Colonnina di ricarica"'
    category = "sii:charging_stations" if is_full else "sii:chargers"
    record = [
        (kind, "rr:constant sii:Service"),
        ("v:organization-name", f"rr:constant {name}"),
        ("sii:serviceCategory", f"rr:constant {category}"),
        ("v:street-address", 'rml:reference "INDIRIZZO"'),
        ("skos:note", 'rml:reference "note"'),
        ("geo:lat", 'rml:reference "lat" ; rr:datatype xsd:decimal'),
        ("geo:long", 'rml:reference "lon" ; rr:datatype xsd:decimal'),
        ("v:hasTelephone", f'rr:template "{BASE}p/{{key}}/telephone"'),
    ]
    telephone = [
        (kind, "rr:constant sii:ServiceTelephone"),
        ("v:hasValue", 'rml:reference "TELEFONO"'),
    ]
    model = _PREFIXES + _triples_map("p/{key}/telephone", telephone)
    if is_full:
        record += [
            (kind, "rr:constant <http://schema.org/Place>"),
            ("sii:atecoCode", 'rr:constant "35.1"'),
            ("rdfs:label", f"rr:constant {name}"),
            ("gis:hasGeometry", f'rr:template "{BASE}p/{{key}}/geometry"'),
            *((f"<{BASE}p#{field.lower()}>", f'rml:reference "{field}"') for field in _FIELDS),
        ]
        point = 'rr:template "POINT({lon} {lat})" ; rr:datatype gis:wktLiteral'
        geometry = [(kind, "rr:constant gis:Geometry"), ("gis:asWKT", point)]
        model += _triples_map("p/{key}/geometry", geometry)
        model += _triples_map("p#{name}", [("rdfs:label", 'rml:reference "label"')], "fields.csv")
    return model + _triples_map("p/{key}", record)


def peer_python(peer: str) -> Path:
    """Each peer has an environment of its own: Morph-KGC pins an old pyoxigraph."""
    environment = _ENVIRONMENTS / peer
    python, ready = environment / "bin/python", environment / "ready"
    if not ready.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *_PACKAGES[peer]], check=True)
        ready.touch()
    return python


def morph_kgc(folder: Path, model: str, out: str) -> Cost:
    """By its own command, which uses every core and writes as it goes."""
    settings = f"[CONFIGURATION]\noutput_file={out}\n[Source]\nmappings={model}\n"
    (folder / "morph.ini").write_text(settings)
    return measure([peer_python("morph"), "-m", "morph_kgc", "morph.ini"], folder)


def to_turtle(kmz: Path, folder: Path, layout: str = "geoserver", is_full: bool = False) -> Cost:
    """Writes usual.nt in `folder`."""
    (folder / "m.ttl").write_text(_model(is_full))
    labels = "".join(f"{field.lower()},{field}\n" for field in _FIELDS)
    (folder / "fields.csv").write_text(f"name,label\n{labels}")
    columns = _FIELDS if is_full else ["INDIRIZZO", "TELEFONO"]
    script = _PARSE.format(columns=columns, cells=_CELLS[layout])
    parsing = measure([peer_python("morph"), "-c", script, kmz], folder)
    return parsing + morph_kgc(folder, "m.ttl", "usual.nt")


def bulk_load(folder: Path) -> Cost:
    return measure([sys.executable, "-c", _LOAD], folder)
