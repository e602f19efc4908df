"""Each type reads what publishers write into one spelling, and reads nothing else."""

import pytest

from siipipe import sql
from siipipe.languages.language import named_languages
from siipipe.mapping import iris
from siipipe.mapping.datatypes import DATATYPES
from siipipe.records.typed.spelling import Spelling
from siipipe.records.typed.types import Reader
from siipipe.table import table_of_rows

# A type, its format and the language; then each text and its value.
CASES = {
    ("integer", None, "it"): {
        "116": "116", "116.0": "116", "116,00": "116", "1.234": "1234", "1.234.567": "1234567",
        "1 234": "1234", "007": "7", "+5": "5", "−5": "-5", "-0": "0", "100": "100",
        "1.0E3": "1000", "1,16E+02": "116",
        "1,234": None, "2.5": None,
        "12A": None, "1 2": None, "3,34E+09": None, "due": None,
    },
    ("integer", None, "en"): {"1,234": "1234", "116.000": "116", "1.234": None, "$1,200": "1200"},
    ("decimal", None, "de"): {
        "3,5": "3.5", "3.5": "3.5", "1.234,50": "1234.5", "1,234.5": "1234.5", "1.234": "1234",
        "0.123": "0.123", "1,50 €": "1.5", "1'234.5": "1234.5", ",5": "0.5", "-0,0": "0",
        "1234.567": "1234.567", "1e-05": "0.00001", "100,0": "100", "12 %": "12",
        "1,2,3": None, "1.23.4": None, "3-4": None, "€": None, "nan": None, "inf": None,
    },
    ("decimal", "1,234.5", "it"): {"1.234": "1.234", "1,234": "1234", "3,5": "3.5"},
    ("decimal", None, "fr"): {"1\u202f234,5": "1234.5", "1\xa0234": "1234"},
    ("year", None, "it"): {"2016.0": "2016", "2.016": "2016", "0": None, "9999": None},
    ("boolean", None, "it"): {
        "Sì": "true", "SI": "true", "S": "true", "Oui": "true", "1.0": "true", "True": "true",
        "Si\u0300": "true", "NO": "false", "0": "false", "O": None, "2": None, "forse": None,
    },
    ("date", None, "it"): {
        "05/02/2020": "2020-02-05", "5.2.20": "2020-02-05", "2020-02-05": "2020-02-05",
        "2020/02/05 00:00:00": "2020-02-05", "2020-02-05Z": "2020-02-05", "11-12-19": "2019-12-11",
        "05/02/1955": "1955-02-05", "05/02/55": None, "02/13/2020": None, "30/02/2020": None,
        "2021-02-30": None, "09/09/9999": None, "0001-01-01": None, "30/12/1899": None,
        "epoch": None, "infinity": None, "2020": None, "05/02/2020 - 06/02/2020": None,
    },
    ("date", None, "en"): {"05/02/2020": "2020-05-02", "07/19/2016 12:00:00 AM": "2016-07-19"},
    ("date", None, None): {"2020-02-05": "2020-02-05", "05/02/2020": None, "11/12/19": None},
    ("date", "%Y%m%d", None): {"20200205": "2020-02-05", "20201305": None},
    ("date", "%d %B %Y", "it"): {"5 febbraio 2020": "2020-02-05", "05-GIU-20": "2020-06-05"},
    ("date", "%d %B %Y", "es"): {"5 de marzo de 2020": "2020-03-05", "5 brumario 2020": None},
    ("date", "%d %B %Y", "de"): {"5. März 2020": "2020-03-05"},
    ("date", "%B %d, %Y", "en"): {"Jan 5, 2020": "2020-01-05", "May 15 2020": "2020-05-15"},
    ("dateTime", None, "it"): {
        "2022-12-17 23:59:00.0": "2022-12-17T23:59:00", "17/12/2022 9.30": "2022-12-17T09:30:00",
        "2021-11-10T11:13:56+01:00": "2021-11-10T11:13:56+01:00",
        "17/12/2022": "2022-12-17T00:00:00",
        "2020/11/23 01:00:00+00": "2020-11-23T01:00:00Z", "17/12/2022 25:00": None,
        "2020-01-02T03:04:05.250Z": "2020-01-02T03:04:05.25Z",
        "2020-01-02 03:04:05 -0500": "2020-01-02T03:04:05-05:00",
        "17/12/2022 09.30.15": "2022-12-17T09:30:15",
    },
    ("dateTime", None, "en"): {"07/19/2016 01:30:00 PM": "2016-07-19T13:30:00"},
    ("dateTime", "%Y%m%d%H%M", None): {"202002051030": "2020-02-05T10:30:00"},
    ("dateTime", "%d/%m/%Y %H:%M", None): {"05/02/2020 10:30": "2020-02-05T10:30:00"},
    ("time", None, "fr"): {
        "19:00": "19:00:00", "7h30": "07:30:00", "7h": "07:00:00", "9.30": "09:30:00",
        "1:05 p.m.": "13:05:00", "12:00 AM": "00:00:00", "9 pm": "21:00:00", "24:00": "00:00:00",
        "9:30 Uhr": "09:30:00", "25:10:00": None, "24:30": None, "9-17": None,
        "7": None, "epoch": None,
    },
    ("url", None, None): {
        "www.a.it": "https://www.a.it", "a.it/b?c=1": "https://a.it/b?c=1",
        "http://a.it": "http://a.it",
        "http://a.it/b c.pdf": "http://a.it/b%20c.pdf", "http://a.it/?q=a|b": "http://a.it/?q=a%7Cb",
        "http://a.it/100%": "http://a.it/100%25", "http://a.it/città": "http://a.it/città",
        "www.a.it www.b.it": None, "http://a.it/;http://b.it": None, "foto.jpg": None,
        "javascript:alert(1)": None, "a@b.it": None, "http://": None, "http://a.it/ (chiuso)": None,
    },
    ("email", None, None): {
        "a.b@c.it": "mailto:a.b@c.it", "mailto:a@c.it": "mailto:a@c.it",
        "a@c.it; b@c.it": None, "a@c": None, "a b@c.it": None,
    },
}  # fmt: skip


@pytest.mark.parametrize(("type", "format", "language"), CASES)
def test_a_type_reads_these_texts(type, format, language):
    expected, reader = (
        CASES[type, format, language],
        Reader(type, format, Spelling(named_languages(language or ""))),
    )
    is_sound = iris.is_valid if reader.is_iri else DATATYPES[reader.datatype].is_canonical
    with sql.connect() as con:
        texts = table_of_rows(con, {"text": "VARCHAR"}, [[text] for text in [*expected, None]])
        values = f"SELECT text, {reader.sql('text')} AS value FROM {texts}"
        assert dict(con.execute(values).fetchall()) == expected | {None: None}
        assert not con.execute(f"FROM ({values}) WHERE NOT ({is_sound('value')})").fetchall()
