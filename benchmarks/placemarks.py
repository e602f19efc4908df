"""Invented KMZ files of any size, shaped like Florence's file of chargers."""

import random
import zipfile
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Literal

Layout = Literal["geoserver", "arcgis", "extended"]

_DISTRICTS = ["1 CENTRO", "2 COLLINA", "3 FIUME SUD", "4 PIANA", "5 STAZIONE"]
_OPENING = """<?xml version="1.0" encoding="UTF-8"?>
<kml xmlns="http://www.opengis.net/kml/2.2">
<Document>
<name>colonninericarica</name>
"""
_PLACEMARK = """\
    <Placemark id="colonninericarica.{number}">
      <name><![CDATA[colonninericarica.{number}]]></name>
      {fields}
      <LookAt>
        <longitude>{lon}</longitude>
        <latitude>{lat}</latitude>
        <altitude>0.0</altitude>
        <range>0.0</range>
        <tilt>0.0</tilt>
        <heading>0.0</heading>
        <altitudeMode>clampToGround</altitudeMode>
      </LookAt>
      <Style>
        <IconStyle>
          <Icon><href>http://example.org/charger.png</href></Icon>
        </IconStyle>
        <LabelStyle><color>00ffffff</color></LabelStyle>
      </Style>
      <Point>
        <coordinates>{lon},{lat}</coordinates>
      </Point>
    </Placemark>
"""
# What surrounds the fields, and one field.
_LAYOUTS = {
    "geoserver": (
        '<description><![CDATA[<h4>colonninericarica</h4>\n<ul class="textattributes">\n'
        "{rows}</ul>\n]]></description>",
        '  <li><strong><span class="atr-name">{}</span>:</strong> '
        '<span class="atr-value">{}</span></li>\n',
    ),
    "arcgis": (
        '<description><![CDATA[<html>\n<body style="margin:0px;background:#FFFFFF;">\n'
        '<table style="font-size:12px;width:100%">\n<tr style="font-weight:bold">\n'
        "<td>{title}</td>\n</tr>\n<tr>\n<td>\n<table>\n{rows}</table>\n</td>\n</tr>\n</table>\n"
        "</body>\n</html>\n]]></description>",
        '<tr bgcolor="#D4E4F3">\n<td>{}</td>\n<td>{}</td>\n</tr>\n',
    ),
    "extended": (
        "<ExtendedData>\n{rows}      </ExtendedData>",
        '        <Data name="{}"><value>{}</value></Data>\n',
    ),
}


def write_kmz(
    path: Path,
    count: int,
    *,
    layout: Layout = "geoserver",
    streets: list[str],
    changed_fraction: float = 0.0,
    seed: int = 0,
) -> None:
    """Files of one `seed` are equal, but for STATO in `changed_fraction` of their records."""
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("doc.kml", "w", force_zip64=count > 1_000_000) as file,
    ):
        file.write(_OPENING.encode())
        for placemark in _placemarks(count, layout, streets, changed_fraction, seed):
            file.write(placemark.encode())
        file.write(b"</Document>\n</kml>\n")


def _placemarks(
    count: int, layout: Layout, streets: list[str], changed_fraction: float, seed: int
) -> Iterator[str]:
    chance = random.Random(seed)
    changed = set(random.Random(seed + 1).sample(range(count), round(count * changed_fraction)))
    around, row = _LAYOUTS[layout]
    for number in range(count):
        fields = {
            "ID": f"C{number:07}",
            "QUARTIERE": chance.choice(_DISTRICTS),
            "INDIRIZZO": f"{chance.choice(streets)} {chance.randint(1, 200)}",
            "TELEFONO": f"055 {chance.randint(2_000_000, 9_999_999)}",
            "TIPO": chance.choice(["INDUSTRIALE", "CIVES"]),
            "STATO": "Off" if number in changed else "On",
        }
        rows = "".join(row.format(label, escape(text, False)) for label, text in fields.items())
        yield _PLACEMARK.format(
            number=number + 1,
            fields=around.format(rows=rows, title=fields["TIPO"]),
            lon=chance.uniform(11.17, 11.33),
            lat=chance.uniform(43.73, 43.83),
        )
