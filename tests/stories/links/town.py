"""An invented town: two districts side by side, shops in them, and another list of the shops."""

from tests.city import BASE, table, triples

NAMES = ["Aurora", "Bellini", "Castello", "Duomo", "Europa", "Fontana", "Giglio", "Lanterna"]


def districts(border=11.2045, keys=("west", "east")):
    edges = {"west": (11.1, border), "east": (border, 11.3)}
    outline = "POLYGON (({0} 43, {1} 43, {1} 44, {0} 44, {0} 43))"
    return table([{"ID": key, "WKT": outline.format(*edges[key])} for key in keys])


def shops(prefix="S", north=0.0):
    """Eight, about 80 m apart. The first four are in the west."""
    return [
        {
            "ID": f"{prefix}{number}",
            "NOME": f"Forno {name}",
            "ZONA": "west" if number <= 4 else "east",
            "lon": f"{11.2 + number / 1000:.4f}",
            "lat": f"{43.7 + north:.5f}",
        }
        for number, name in enumerate(NAMES, 1)
    ]


def publish(city, process, content, settings=None):
    if settings is not None or not (city.root / f"data/processes/{process}.toml").exists():
        text = f'key = ["ID"]\nmax_removed = 1\n{settings or ""}'
        city.define(text, process, f"{process}.csv")
    city.write(f"{process}.csv", content if isinstance(content, str) else table(content))


def run(city, process, content, settings=None):
    publish(city, process, content, settings)
    return city.ok("run", process)


def links(city, process="shops"):
    """As `S1 sfWithin districts/west`, from the store. The file must say the same."""
    where = f"GRAPH <{BASE}Links/{process}> {{ ?s ?p ?o }}"
    stored = triples(city.ok("query", f"CONSTRUCT {{ ?s ?p ?o }} {{ {where} }}").out)
    file = city.root / f"data/Triple/current/{process}.links.ttl"
    assert stored == (triples(file.read_text("utf-8")) if file.exists() else set())
    terms = ([term.strip("<>").removeprefix(BASE) for term in one.split()] for one in stored)
    return {f"{s.removeprefix(process + '/')} {p.rpartition('#')[2]} {o}" for s, p, o in terms}


def in_districts(west, east=()):
    sides = {"west": west, "east": east}
    return {f"S{n} sfWithin districts/{side}" for side in sides for n in sides[side]}
