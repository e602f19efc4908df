"""`init`, `add`, and mistakes in the files that people edit."""

import tomllib

import pytest

from tests.city import REPOSITORY, places, table


def added(city, rows, *options):
    city.write("source.csv", table(rows))
    city.ok("add", "p", "source.csv", *options)
    return (city.root / "data/processes/p.toml").read_text()


def test_init_keeps_what_is_there_and_matches_the_checkout(city):
    city.write("models/serviceX.ttl", "mine")
    (city.root / "luigi.cfg").unlink()
    city.ok("init")
    assert (city.root / "models/serviceX.ttl").read_text() == "mine"
    assert (city.root / "luigi.cfg").read_text() == (REPOSITORY / "luigi.cfg").read_text()


def test_add_proposes_settings_and_accounts_for_every_field(city):
    rows = [
        {
            "FID": str(n),
            "Asset code": f"K{n * 7}",
            "Venue": f"Old Hall number {n}",
            "Where": f"{n} Orchard Street",
            "Main phone": "n/a" if n == 1 else f"020 7946 000{n}",
            "Website": f"https://example.org/{n}",
            "Opening hours": "9-17",
            "Exported on": "2027-01-01",
            "Floor area": "12",
        }
        for n in range(1, 6)
    ]
    text = added(city, rows)
    assert tomllib.loads(text) == {
        "source": "source.csv",
        "key": ["Asset code"],
        "ignore": ["Exported on"],
        "name": "{Venue}",
        "address": "{Where}",
        "telephone": "{Main phone}",
        "notes": ["OPENING HOURS"],
        "missing": {"Main phone": ["n/a"]},
        "language": "en",
        "class": "schema:Place",
        "publish": {
            **dict.fromkeys(
                ["Asset code", "Venue", "Where", "Main phone", "Opening hours"], "text"
            ),
            "Website": {"type": "url", "property": "schema:url"},
            "Floor area": "integer",
        },
    }
    assert all(label.lower() in text.lower() for label in rows[0])
    city.run()
    assert len(city.values("v:hasTelephone")) == 4


@pytest.mark.parametrize("label", ["FID", "OBJECTID", "id", "COD_VIA"])
def test_add_never_takes_a_row_number_for_a_key(city, label):
    rows = [{label: str(number), "NOME": f"Posto {number}"} for number in range(1, 6)]
    assert "key" not in tomllib.loads(added(city, rows))


def test_add_keeps_what_the_user_gives(city):
    text = added(city, places(3), "--key", "nome", "--ignore", "STATO", "--model", "km4cityX.ttl")
    settings = tomllib.loads(text)
    assert [settings[key] for key in ("key", "ignore", "model")] == [
        ["nome"],
        ["STATO"],
        "km4cityX.ttl",
    ]
    assert "exists" in city.fails("add", "P", "source.csv")
    assert "Did you mean `NOME`" in city.fails("add", "q", "source.csv", "--key", "NOMI")


@pytest.mark.parametrize("name", ["../up", "a/b", ".hidden", "Strade", "x" * 300])
def test_a_process_name_cannot_be_a_path(city, name):
    city.write("source.csv", table(places(1)))
    assert "name" in city.fails("add", name, "source.csv")
    assert not list(city.root.parent.rglob("*.toml"))[1:]


def test_process_files_are_made_from_an_exported_process_manager(city):
    rows = ["process;param;period;exec_A", "Wifi_kmz;http://example.org/w.kmz;7200;yes"]
    rows += ["Old one;http://example.org/o.kmz;NULL;no", "Broken;NULL;1;yes"]
    city.write("export.csv", "\n".join(rows))
    assert "line 4" in city.fails("add", "--from-csv", "export.csv")
    made = {
        path.stem: tomllib.loads(path.read_text()) for path in city.root.glob("data/processes/*")
    }
    assert made == {
        "Wifi_kmz": {"source": "http://example.org/w.kmz", "period": "2h"},
        "Old_one": {"source": "http://example.org/o.kmz", "enabled": False},
    }


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ('adress = "{VIA}"', "Did you mean `address`?"),
        ('address = "{INDIRIZO}"', "Did you mean `INDIRIZZO`?"),
        ("name = {NOME}", "line 2"),
        ("max_removed = 20", "`max_removed`"),
        ('period = "daily"', '"1d"'),
        ('model = "km4city.ttl"', "Did you mean `km4cityX.ttl`?"),
        ('streets = "nowhere.csv"', "Correct `streets`"),
        ('where = "STATO > 5"', "try_cast"),
        ('transform = "nowhere:f"', "was not found"),
        ('[properties]\n"shema:url" = "{ID}"', "Did you mean `schema`?"),
        ('graph = "two words"', "`graph`"),
        ('graph = "Strade"', "All processes share"),
        ('name = "{NOME"', "stray brace"),
        ('address = "INDIRIZZO"', 'write "{INDIRIZZO}"'),
        ("where = \"STATO = 'on'\"", "left out by `where`: 2"),
        ('[fields]\ncategory = "pharmacy"', "go above [fields]"),
        ('model = "C:\\Users\\m.ttl"', "single quotes"),
    ],
)
def test_a_mistake_in_a_process_file_is_explained(city, settings, advice):
    city.define(settings)
    city.write("source.csv", table(places(2)))
    assert advice in city.fails("run", "p")


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("street = a.csv", "Did you mean `streets`?"),
        ("database = mysql://me:${NOT_SET_ANYWHERE}@host/db", "NOT_SET_ANYWHERE"),
        ("base_iri = example.org", "whole IRI"),
        ("max_members = many", "max_members"),
        ("secret without an equals sign", "line 2"),
    ],
)
def test_a_mistake_in_luigi_cfg_is_explained(city, line, advice):
    city.write("luigi.cfg", f"[siipipe]\n{line}\n")
    message = city.fails("status")
    assert advice in message
    assert "secret" not in message


def test_data_from_a_newer_release_is_refused(city):
    city.define()
    city.run(table(places(1)))
    manifest = city.versions()[0] / "version.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 2'))
    assert "newer siipipe" in city.fails("run", "p")


def test_a_district_is_no_town_and_a_comment_no_value(city):
    city.configure(city="Milano  # the default", model="km4cityX.ttl")
    added(city, [row | {"MUNICIPIO": "3"} for row in places(2)])
    city.run()
    assert set(city.values("schema:addressLocality").values()) == {"Milano"}


@pytest.mark.parametrize(
    ("labels", "setting", "template"),
    [
        (
            ["DENOMINAZIONEISTITUTORIFERIMENTO", "DENOMINAZIONESCUOLA"],
            "name",
            "{DENOMINAZIONESCUOLA}",
        ),
        (["DESCRIZIONE_FARMACIA"], "name", "{DESCRIZIONE_FARMACIA}"),
        (["HOUSENUM", "STREETNAME"], "address", "{STREETNAME} {HOUSENUM}"),
        (["Address 1", "Address 2"], "address", "{Address 1}, {Address 2}"),
    ],
)
def test_add_knows_other_portals_labels(city, labels, setting, template):
    rows = [dict.fromkeys(labels, word) | {"x": "-"} for word in ("Alfa", "Beta", "Gamma")]
    assert tomllib.loads(added(city, rows))[setting] == template
