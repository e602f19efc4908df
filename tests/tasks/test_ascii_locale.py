"""Where the locale is ASCII and Python's UTF-8 mode is off, as under some schedulers."""

from tests.city import REPOSITORY, places, table

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0"}


def test_the_luigi_command_reads_what_init_wrote(city):
    (city.root / "luigi.cfg").unlink()
    city.ok("init")
    assert (REPOSITORY / "luigi.cfg").read_bytes().isascii()
    city.define()
    city.write("source.csv", table(places(1)))
    task = ("--module", "siipipe", "Ingest", "--process", "p", "--local-scheduler")
    result = city.spawn("luigi", *task, **ASCII)
    assert result.code == 0, result


def test_a_setting_with_an_accent_reaches_the_graph(city):
    city.configure(city="Forlì")
    city.define('model = "models/km4cityX.ttl"')
    city.write("source.csv", table(places(1)))
    result = city.spawn("siipipe", "run", "p", **ASCII)
    assert result.code == 0, result
    assert any('"Forlì"' in triple for triple in city.graph())


def test_a_file_may_have_an_accent_in_its_name(city):
    city.write("forlì.csv", table(places(1)))
    result = city.spawn("siipipe", "add", "p", "forlì.csv", **ASCII)
    assert result.code == 0, result
    assert "1 added" in city.run().out


def test_the_library_reads_a_setting_with_an_accent(city):
    city.configure(city="Forlì")
    city.define()
    city.write("source.csv", table(places(1)))
    program = "from siipipe import Workspace; print(Workspace('.').run('p').added)"
    result = city.spawn("python", "-c", program, **ASCII)
    assert result.out == "1\n", result
