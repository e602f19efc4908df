from tests.city import places, table


def test_a_key_under_any_name_is_neither_shown_nor_stored(city, portal):
    source = portal.publish("/a.csv", table(places(3))) + "?rlkey=hush-hush&dl=1"
    said = [city.ok("add", "p", source), city.run(), city.ok("status", "--json")]
    said.append(city.ok("query", "SELECT * { GRAPH ?g { ?s ?p ?o } }"))
    portal.publish("/a.csv", "<html><title>No such key: hush-hush</title>", 403)
    said += [city.fails("run", "p"), city.ok("errors")]
    assert "hush" not in str(said)
    holders = [f for f in city.root.rglob("*") if f.is_file() and b"hush" in f.read_bytes()]
    assert holders == [city.root / "data/processes/p.toml"]
