"""A workspace for stories, driven through the commands that users type."""

import csv
import io
import json
import os
import subprocess
import sys
import zipfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

import luigi
import pyoxigraph

from siipipe.cli.main import main

BASE = "http://www.disit.org/km4city/resource/"
BIN = Path(sys.executable).parent
CASES = Path(__file__).parent / "cases"
REPOSITORY = Path(__file__).parents[1]


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class City:
    def __init__(self, root: Path, **settings):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        # Tests never look for a luigid that someone may have running.
        luigi.configuration.get_config().set("core", "local_scheduler", "true")
        self.ok("init")
        self.configure(**settings)

    def configure(self, **settings):
        lines = "".join(f"{key} = {value}\n" for key, value in settings.items())
        self.write("luigi.cfg", f"[core]\nlocal_scheduler = true\n[siipipe]\n{lines}")

    def siipipe(self, *arguments) -> Result:
        """In this interpreter, which is much quicker. A traceback fails the test."""
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in "12")
        with chdir(self.root), redirect_stdout(out), redirect_stderr(err):
            try:
                main([str(argument) for argument in arguments])
            except SystemExit as stop:
                code = stop.code or 0
        return Result(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())

    def ok(self, *arguments) -> Result:
        result = self.siipipe(*arguments)
        assert result.code == 0, result
        return result

    def fails(self, *arguments) -> str:
        result = self.siipipe(*arguments)
        assert result.code == 1, result
        return result.err + result.out

    def start(self, program, *arguments, **environment) -> subprocess.Popen:
        return subprocess.Popen(
            [BIN / program, *map(str, arguments)],
            cwd=self.root,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def spawn(self, program, *arguments, **environment) -> Result:
        child = self.start(program, *arguments, **environment)
        out, err = child.communicate(timeout=300)
        return Result(child.returncode, out, err)

    def luigi(self, task, *arguments) -> Result:
        return self.spawn("luigi", "--module", "siipipe", task, *arguments)

    def write(self, name, content) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def define(self, settings="", process="p", source="source.csv"):
        self.write(f"data/processes/{process}.toml", f'source = "{source}"\n{settings}\n')

    def run(self, content=None, process="p", source="source.csv") -> Result:
        """Publish a download, if one is given, and run the process."""
        if content is not None:
            self.write(source, content)
        return self.ok("run", process)

    def select(self, query) -> list[dict]:
        return list(csv.DictReader(io.StringIO(self.ok("query", query).out, newline="")))

    def values(self, path, process="p") -> dict[str, str]:
        """Each service's key, and what a property path leads to from it."""
        rows = self.select(f"SELECT * {{ GRAPH <{BASE}Servizi/{process}> {{ ?s {path} ?o }} }}")
        return {row["s"].removeprefix(f"{BASE}{process}/"): row["o"] for row in rows}

    def graph(self, process="p") -> set[str]:
        where = f"GRAPH <{BASE}Servizi/{process}> {{ ?s ?p ?o }}"
        return triples(self.ok("query", f"CONSTRUCT {{ ?s ?p ?o }} {{ {where} }}").out)

    def current(self, process="p") -> set[str]:
        return triples((self.root / f"data/Triple/current/{process}.ttl").read_text("utf-8"))

    def versions(self, process="p") -> list[Path]:
        return sorted((self.root / "data/Dati/Servizi" / process).glob("*"))

    def graph_folders(self, process="p") -> list[Path]:
        return sorted((self.root / "data/Triple/Servizi" / process).glob("*"))

    def status(self, process="p") -> dict:
        return self.siipipe("status", process, "--json").json[0]

    def errors(self) -> list[dict]:
        return self.ok("errors", "--json").json

    def changes(self, process="p", *arguments) -> dict[str, list[str]]:
        diff = self.ok("diff", process, *arguments, "--json").json
        kinds = [kind for kind in ("added", "modified", "removed") if diff[kind]]
        return {kind: [record["key"] for record in diff[kind]] for kind in kinds}


def triples(turtle: str) -> set[str]:
    """By value, as a store spells them."""
    store = pyoxigraph.Store()
    store.load(turtle, pyoxigraph.RdfFormat.TURTLE)
    return {str(quad.triple) for quad in store}


def table(rows: list[dict]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(label for row in rows for label in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def places(count: int) -> list[dict]:
    """Invented records, about 135 m apart."""
    return [
        {
            "ID": f"A{number}",
            "NOME": f"Posto {number}",
            "INDIRIZZO": f"Via del Pruno {number}",
            "STATO": "On",
            "lon": f"{11.2 + number / 1000:.4f}",
            "lat": f"{43.7 + number / 1000:.4f}",
        }
        for number in range(1, count + 1)
    ]


def kml(rows: list[dict]) -> str:
    def placemark(row):
        data = "".join(
            f'<Data name="{label}"><value>{escape(value)}</value></Data>'
            for label, value in row.items()
            if label not in ("name", "lon", "lat")
        )
        name = f"<name>{escape(row['name'])}</name>" if "name" in row else ""
        point = f"<Point><coordinates>{row['lon']},{row['lat']}</coordinates></Point>"
        return f"<Placemark>{name}<ExtendedData>{data}</ExtendedData>{point}</Placemark>\n"

    body = "".join(map(placemark, rows))
    return f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>\n{body}</Document></kml>'


def kmz(text: str, year=2020) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        member = zipfile.ZipInfo("doc.kml", (year, 1, 1, 0, 0, 0))
        writer.writestr(member, text, zipfile.ZIP_DEFLATED)
    return archive.getvalue()
