"""Makes a new workspace."""

import shutil
from pathlib import Path

from siipipe.errors import SiipipeError
from siipipe.workspace.layout import TEMPLATES
from siipipe.workspace.settings import Settings, check_base_iri, read_settings

# ASCII only: the `luigi` command reads this in the locale's encoding, before any code of ours runs.
CONFIG = """\
[core]
# Luigi's date-range tasks are of no use here, and slow every start.
autoload_range = false

[siipipe]
# Every key has a default. ${NAME} is read from the environment.

# The street register, and the town that it covers.
# streets = data/streets/firenze.csv
# city = Firenze
# province = FI

# Of labels and addresses: it, fr, es, ca, de or en. A city may have two: ca, es
# language = it

# Services are named <base_iri><process>/<key>.
# base_iri = http://www.disit.org/km4city/resource/

# Each store is embedded, in data/stores, unless it is named here.
# records = hbase://host:9090
# database = mysql://user:${PASSWORD}@host:3306/db
# triples = rdf4j+http://host:7200/repositories/city

# Told when a process starts failing, is held by the guard, or recovers.
# webhook = ${WEBHOOK_URL}

# The console: its base map, and what it needs to be reached from other machines.
# tiles = https://tiles.example.org/{z}/{x}/{y}.png
# tiles_credit = Map data from OpenStreetMap contributors
# console_password = ${CONSOLE_PASSWORD}
# console_hosts = siipipe.example.org

# How the catalogue presents itself to other portals.
# catalog_title = Open data
# catalog_publisher = Comune di Firenze
"""


def create_workspace(root: Path, base_iri: str | None = None) -> None:
    """Files that are there already are left as they are."""
    config = _config_with(base_iri, root / "luigi.cfg") if base_iri else CONFIG
    for folder in ("models", "data/processes", "data/corrections"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    if not (root / "luigi.cfg").exists():
        (root / "luigi.cfg").write_text(config, encoding="utf-8")
    for template in [*TEMPLATES.glob("*X.ttl"), TEMPLATES / "categories.toml"]:
        if not (root / "models" / template.name).exists():
            shutil.copyfile(template, root / "models" / template.name)


def _config_with(base_iri: str, path: Path) -> str:
    check_base_iri(base_iri, "The base IRI, such as https://dati.example.org/resource/,")
    if not base_iri.isascii():
        raise SiipipeError("luigi.cfg takes only ASCII. Write the base IRI with % escapes.")
    if path.exists() and read_settings(path).base_iri != base_iri:
        raise SiipipeError(f"{path} is there already. Set `base_iri` in it, under [siipipe].")
    setting = f"base_iri = {base_iri.replace('%', '%%')}"
    return CONFIG.replace(f"# base_iri = {Settings.base_iri}", setting)
