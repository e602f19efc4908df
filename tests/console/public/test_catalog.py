import rdflib
from rdflib import DCAT, DCTERMS

from tests.city import BASE, places, table
from tests.console.visitor import Visitor


def told(city, predicate) -> set[str]:
    """The metadata graph and /catalog must agree, but for this server's own addresses."""
    served = rdflib.Graph().parse(Visitor(city, public=True).client.get("/catalog").data)
    values = {str(one) for one in served.objects(None, predicate) if "//localhost" not in one}
    stored = {row["o"] for row in city.select(f"SELECT ?o {{ ?s <{predicate}> ?o }}")}
    assert stored <= values
    return stored


def test_an_edit_of_about_reaches_the_catalogue_with_no_version_even_on_hold(city):
    city.define('[about]\ntitle = "One"')
    city.run(table(places(3)))
    city.ok("hold", "p")
    city.define('public = true\n[about]\ntitle = "Two"\nlicense = "https://example.org/terms"')
    assert "One" in told(city, DCTERMS.title)
    city.ok("verify")
    city.run()
    assert told(city, DCTERMS.title) & {"One", "Two"} == {"Two"}
    assert told(city, DCTERMS.license) == {"https://example.org/terms"}
    assert [one.rpartition("/")[2] for one in told(city, DCTERMS.accessRights)] == ["PUBLIC"]
    assert len(city.versions()) == 1
    city.ok("verify")


def test_only_an_address_that_anyone_can_open_is_given(city, portal):
    address = portal.publish("/a b.csv", table(places(3)))
    city.define()
    city.run(table(places(3)))
    assert (told(city, DCAT.downloadURL), told(city, DCAT.accessURL)) == (
        set(),
        {f"{BASE}Servizi/p"},
    )
    city.define(source=address)
    city.run()
    assert told(city, DCAT.downloadURL) == {portal.url("/a%20b.csv")}
    city.define('public = true\nheaders = { X-Key = "1" }', source=address)
    city.run()
    assert told(city, DCAT.downloadURL) == set()
    assert len(city.versions()) == 1


def test_a_slip_under_about_is_named(city):
    city.define('[about]\nlicence = "CC0"')
    assert "Did you mean `license`?" in city.fails("run", "p")
    city.define("[about]\npublic = true")
    assert "above the first [table]" in city.fails("run", "p")


def test_a_damaged_process_stops_neither_another_nor_the_catalogue(city):
    for name in ("p", "q"):
        city.define(process=name)
        city.run(table(places(3)), process=name)
    (city.versions("q")[0] / "version.json").unlink()
    city.run(table(places(4)))
    assert told(city, DCTERMS.identifier) == {"p"}
