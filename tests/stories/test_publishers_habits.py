"""Invented files, in the shapes that ministries, towns and map tools publish."""

import io
import json
import tomllib
import zipfile

import pytest

from tests.city import BASE, kml

NAME, ADDRESS = "v:organization-name", "v:street-address"
TELEPHONE = "v:hasTelephone/v:hasValue"


def load(city, content, source="source.csv") -> dict:
    city.write(source, content)
    city.ok("add", "p", source)
    city.ok("run", "p")
    return tomllib.loads((city.root / "data/processes/p.toml").read_text())


def published(city, path) -> list[str]:
    return sorted(city.values(path).values())


@pytest.mark.parametrize("town", ["DESCRIZIONECOMUNE", "Comune della scuola"])
def test_a_national_list_of_schools(city, town):
    city.write("streets.csv", "code,name\n7,VIA DEL PRUNO\n")
    city.configure(streets="streets.csv", city="Firenze")
    load(
        city,
        f"CODICEISTITUTORIFERIMENTO,CODICESCUOLA,DENOMINAZIONESCUOLA,INDIRIZZOSCUOLA,{town}\n"
        "FIIC01,FIAA07,AURORA,VIA DEL PRUNO 1,FIRENZE\n"
        "FIIC02,FIAA03,AURORA,VIA DEL PRUNO 2,SCANDICCI\n",
    )
    assert city.values(NAME) == {"FIAA07": "AURORA", "FIAA03": "AURORA"}
    assert city.values("sii:isIn") == {"FIAA07": f"{BASE}7"}


@pytest.mark.parametrize(
    "labels", ["Toponimo;Indirizzo;Civico", "Tipo via;Nome via;N°", "DUG;Descrizione_via;Numero"]
)
def test_an_address_in_three_fields_is_put_together(city, labels):
    load(city, f"Nome;{labels}\nUno;Via;del Pruno;12\nDue;Piazza;dei Gelsi;3/A\n")
    assert published(city, ADDRESS) == ["Piazza dei Gelsi 3/A", "Via del Pruno 12"]


def test_a_count_beside_a_whole_address_is_not_its_house_number(city):
    load(city, "Nome;Indirizzo;Numero\nUno;Via del Pruno 12;40\nDue;Via Po 3;7\n")
    assert published(city, ADDRESS) == ["Via Po 3", "Via del Pruno 12"]


def test_nor_is_a_count_beside_a_bare_street(city):
    rows = "Via Po;2\nVia del Pruno;1\nVia dei Gelsi;2\nVia Alta;1\n"
    assert load(city, f"Via;Numero\n{rows}")["address"] == "{Via}"


def test_a_house_number_is_whole_and_never_alone_or_twice(city):
    city.define('key = ["ID"]')
    city.run("ID,Via,Civico\nA,Via Po,10.0\nB,,4\nC,Via Po 9,9\nD,Via Po,0.0\nE,Via Po 19,9\n")
    expected = {"A": "Via Po 10", "C": "Via Po 9", "D": "Via Po", "E": "Via Po 19 9"}
    assert city.values(ADDRESS) == expected


def test_a_telephone_that_was_stored_as_a_number(city):
    city.define('key = ["ID"]')
    city.run("ID;Tel\nA;3335550101.0\nB;3.3355501E9\nC;3,34E+09\nD;055.5550100\n")
    assert city.values(TELEPHONE) == {"A": "3335550101", "B": "3335550100", "D": "055.5550100"}


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("name,NOME_SEDE\n41,Aurora\n17,Cometa\n", ["Aurora", "Cometa"]),
        ("Nome,Cognome,Nome struttura\nAda,Neri,Aurora\nUgo,Blu,Cometa\n", ["Aurora", "Cometa"]),
        ("Nome,Cognome\nAda,Neri\nUgo,Blu\n", ["Ada Neri", "Ugo Blu"]),
        ("Bandiera,Nome Impianto\nAlfa,K9\nBeta,Cometa\n", ["Cometa", "K9"]),
        ("DESCRIZIONE,VIA\nAurora,Via Po\nCometa,Via Po\n", ["Aurora", "Cometa"]),
    ],
)
def test_add_finds_the_name(city, content, names):
    load(city, content)
    assert published(city, NAME) == names


def test_a_new_field_does_not_take_over_a_default(city):
    city.define('key = ["ID"]')
    city.run("ID,NOME\nA,Aurora\n")
    city.run("ID,NOME,DENOMINAZIONE\nA,Aurora,Alfa srl\n")
    assert city.status()["warnings"] == [
        "The name comes from NOME, and DENOMINAZIONE is left out. To use it,"
        " put {DENOMINAZIONE} in `name`."
    ]
    assert published(city, NAME) == ["Aurora"]


def test_a_total_does_not_make_a_row_number_a_key(city):
    settings = load(city, "ID;Nome;Posti\n1;Uno;4\n2;Due;5\n3;Tre;6\n4;Totale;15\n")
    assert "key" not in settings
    assert published(city, NAME) == ["Due", "Tre", "Uno"]


def test_the_rows_of_a_socrata_export_are_its_records(city):
    columns = [{"id": -1, "name": "sid", "fieldName": ":sid"}, {"id": 8, "name": "NAME"}]
    rows = {"meta": {"view": {"columns": columns}}, "data": [["row-a", "Aurora"]]}
    load(city, json.dumps(rows), "rows.json")
    assert published(city, NAME) == ["Aurora"]


def test_overpass_ways_have_their_tags_and_their_centre(city):
    tags = {"addr:street": "Via Po", "addr:housenumber": "3", "type": "multipolygon"}
    elements = [
        {"type": "node", "id": 71, "lat": 43.7711, "lon": 11.2511, "tags": tags},
        {"type": "way", "id": 35, "center": {"lat": 43.7722, "lon": 11.2522}, "tags": tags},
    ]
    load(city, json.dumps({"elements": elements}), "export.json")
    assert city.values("geo:lat") == {"71": "43.7711", "35": "43.7722"}
    assert city.values(ADDRESS) == {"71": "Via Po 3", "35": "Via Po 3"}


def test_a_transit_feed_gives_its_stops(city):
    feed = io.BytesIO()
    with zipfile.ZipFile(feed, "w") as writer:
        writer.writestr("stops.txt", "stop_id,stop_name,stop_lat,stop_lon\nS7,Aurora,43.77,11.25\n")
        writer.writestr("stop_times.txt", "trip_id,stop_id\n" + "T1,S7\n" * 500)
    load(city, feed.getvalue(), "feed.zip")
    assert city.values(NAME) == {"S7": "Aurora"}


def test_a_length_is_not_a_longitude_and_nor_is_a_copied_latitude(city):
    city.define('key = ["ID"]')
    rows = "A;15,00;x;11,2511;43,7711\nB;8,50;x;11,2522;43,7722\nC;9;x;43,7733;43,7733\n"
    city.run(f"ID;Longitud;Texto;-Longitud;-Latitud\n{rows}")
    assert city.values("geo:long") == {"A": "11.2511", "B": "11.2522"}


def test_a_placemark_with_no_geometry_is_placed_by_its_fields(city):
    text = kml([{"name": "Uno", "Lat": "43,7711", "Long": "11,2511", "lon": "0", "lat": "0"}])
    load(city, text.replace("<Point><coordinates>0,0</coordinates></Point>", ""), "map.kml")
    assert published(city, "geo:long") == ["11.2511"]


def test_umap_writes_bold_labels_with_asterisks(city):
    description = "<description>**Indirizzo**: Via Po 3\n**Telefono:** 055 5550100</description>"
    text = kml([{"name": "Uno", "lon": "11.25", "lat": "43.77"}])
    load(city, text.replace("</name>", f"</name>{description}"), "map.kml")
    assert published(city, ADDRESS) + published(city, TELEPHONE) == ["Via Po 3", "055 5550100"]


def test_the_national_register_tells_red_numbers_from_black(city):
    city.write(
        "firenze.csv",
        "CODICE_COMUNE;PROGRESSIVO_NAZIONALE;ODONIMO;CIVICO;ESPONENTE;SPECIFICITA;"
        "COORD_X_COMUNE;COORD_Y_COMUNE\n"
        "D612;7;VIA DEL PRUNO;12;;;11,2511;43,7711\n"
        "D612;7;VIA DEL PRUNO;12;;ROSSO;11,2522;43,7722\n",
    )
    city.configure(streets="firenze.csv", city="Firenze")
    city.define('key = ["ID"]')
    city.run("ID,Indirizzo\nA,Via del Pruno 12\nB,Via del Pruno 12R\n")
    assert city.values("geo:long") == {"A": "11.2511", "B": "11.2522"}


def test_a_regional_list_that_gives_towns_only_by_code(city):
    trees = ["PRUNO", "MELO", "PERO", "FICO", "NOCE"]
    city.write("streets.csv", "code,name\n" + "".join(f"{one},VIA DEL {one}\n" for one in trees))
    city.configure(streets="streets.csv", city="Firenze")
    at_home = "".join(f"{one},Via del {one} 1,048017\n" for one in trees)
    city.define('key = ["ID"]')
    city.run(f"ID,INDIRIZZO,COD_ISTAT\n{at_home}AWAY,Via del Pruno 2,048041\n")
    assert city.values("sii:isIn") == {one: BASE + one for one in trees}
    city.run(f"ID,INDIRIZZO,COD_ISTAT\n{at_home}".replace("del NOCE", "del PERO"))
    assert city.values("sii:isIn")["NOCE"] == f"{BASE}PERO"


def test_a_run_tells_of_a_row_that_it_leaves_out(city):
    city.define()
    city.write("source.csv", "NOME,ZONA,POSTI\nA,Nord,1\nB,Sud,2\nTotale,,3\n")
    assert "p: line 4 is a total" in city.spawn("siipipe", "run", "p").err
    assert not city.spawn("siipipe", "run", "p").err


def test_doubts_in_a_regional_list_by_code_can_be_reviewed(city):
    names = [f"VIA DEL {one}" for one in ("PRUNO", "MELO", "PERO", "FICO", "NOCE", "PINO")]
    register = [
        *names,
        "VIA GINO CAPPONI",
        "VIA PIER CAPPONI",
        *(f"VIA {n} MAGGIO" for n in range(30)),
    ]
    city.write("streets.csv", "code,name\n" + "".join(f"{n},{s}\n" for n, s in enumerate(register)))
    city.configure(streets="streets.csv")
    rows = [f"{name} 1,048017" for name in (*names, "Via Capponi")]
    rows += [f"Via {a}{b}{a}rdi 1,048041" for a in "aeiou" for b in "bcdfg"]
    city.define()
    city.run("\n".join(["INDIRIZZO,COD_ISTAT", *rows]))
    assert [one["street"] for one in city.ok("streets", "review", "--json").json] == ["VIA CAPPONI"]
