"""Makes a new workspace."""

import shutil
from pathlib import Path

from siipipe.workspace.layout import TEMPLATES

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
"""


def create_workspace(root: Path) -> None:
    """Files that are there already are left as they are."""
    for folder in ("models", "data/processes", "data/corrections"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    if not (root / "luigi.cfg").exists():
        (root / "luigi.cfg").write_text(CONFIG, encoding="utf-8")
    for template in [*TEMPLATES.glob("*X.ttl"), TEMPLATES / "categories.toml"]:
        if not (root / "models" / template.name).exists():
            shutil.copyfile(template, root / "models" / template.name)
