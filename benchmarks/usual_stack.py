"""What a capable user would write without siipipe: lxml, Morph-KGC, and a fresh Oxigraph store."""

import subprocess
import sys
from pathlib import Path

from benchmarks.measuring import Cost, measure

_ENVIRONMENT = Path(__file__).parents[1] / ".bench/morph"
BASE = "http://www.disit.org/km4city/resource/"

_PARSE_AND_MAP = """
import csv, re, sys, zipfile
import lxml.etree, lxml.html, morph_kgc

KML = "{http://www.opengis.net/kml/2.2}"
codes = {row["EXT_NAME"]: row["COD_TOP"] for row in csv.DictReader(open("streets.csv"))}
with open("table.csv", "w", newline="") as out, zipfile.ZipFile(sys.argv[1]) as archive:
    table = csv.writer(out)
    table.writerow(["id", "address", "lon", "lat", "note", "street"])
    for _, mark in lxml.etree.iterparse(archive.open("doc.kml"), tag=KML + "Placemark"):
        html = lxml.html.fromstring(mark.findtext(KML + "description"))
        texts = [cell.text for cell in html.xpath("//li//span | //table//table//td")]
        fields = dict(zip(texts[::2], texts[1::2]))
        lon, lat = mark.findtext(f"{KML}Point/{KML}coordinates").strip().split(",")[:2]
        notes = [f"{k}: {fields[k]}" for k in ("QUARTIERE", "TIPO", "STATO") if k in fields]
        street = codes.get(re.split(r" +[\\d(]", fields["INDIRIZZO"])[0].upper())
        key = fields.get("ID", mark.get("id"))
        table.writerow([key, fields["INDIRIZZO"], lon, lat, "; ".join(notes), street])
        mark.clear()
        while mark.getprevious() is not None:
            del mark.getparent()[0]
triples = morph_kgc.materialize_set("[CONFIGURATION]\\nlogging_level=ERROR\\n[S]\\nmappings=m.ttl")
with open("usual.nt", "w") as out:
    out.writelines(triple + " .\\n" for triple in triples)
"""

_MODEL = f"""
@prefix rr: <http://www.w3.org/ns/r2rml#> . @prefix rml: <http://semweb.mmlab.be/ns/rml#> .
@prefix ql: <http://semweb.mmlab.be/ns/ql#> . @prefix v: <http://www.w3.org/2006/vcard/ns#> .
@prefix sii: <http://www.disit.dinfo.unifi.it/SiiMobility#> .
@prefix geo: <http://www.w3.org/2003/01/geo/wgs84_pos#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
<urn:map> a rr:TriplesMap ;
  rml:logicalSource [ rml:source "table.csv" ; rml:referenceFormulation ql:CSV ] ;
  rr:subjectMap [ rr:template "{BASE}p/{{id}}" ; rr:class sii:Service ] ;
  rr:predicateObjectMap
    [ rr:predicate v:organization-name ; rr:object "Colonnina di ricarica" ],
    [ rr:predicate sii:serviceCategory ; rr:object sii:charging_stations ],
    [ rr:predicate sii:atecoCode ; rr:object "35.1" ],
    [ rr:predicate v:street-address ; rr:objectMap [ rml:reference "address" ] ],
    [ rr:predicate skos:note ; rr:objectMap [ rml:reference "note" ] ],
    [ rr:predicate geo:lat ; rr:objectMap [ rml:reference "lat" ; rr:datatype xsd:decimal ] ],
    [ rr:predicate geo:long ; rr:objectMap [ rml:reference "lon" ; rr:datatype xsd:decimal ] ],
    [ rr:predicate sii:isIn ; rr:objectMap [ rr:template "{BASE}{{street}}" ] ] .
"""

_LOAD = f"""
import shutil, pyoxigraph as ox
shutil.rmtree("usual-store", ignore_errors=True)
ox.Store("usual-store").bulk_load(path="usual.nt", to_graph=ox.NamedNode("{BASE}Servizi/p"))
"""


def morph_python() -> Path:
    """Morph-KGC pins an old pyoxigraph, so it has an environment of its own."""
    python, ready = _ENVIRONMENT / "bin/python", _ENVIRONMENT / "ready"
    if not ready.exists():
        subprocess.run([sys.executable, "-m", "venv", _ENVIRONMENT], check=True)
        packages = ["morph-kgc==2.10.0", "lxml"]
        subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True)
        ready.touch()
    return python


def to_turtle(kmz: Path, folder: Path) -> Cost:
    """Reads streets.csv in `folder`, and writes usual.nt there."""
    (folder / "m.ttl").write_text(_MODEL)
    return measure([morph_python(), "-c", _PARSE_AND_MAP, kmz], folder)


def bulk_load(folder: Path) -> Cost:
    return measure([sys.executable, "-c", _LOAD], folder)
