"""Addresses outside Italy, against invented registers."""

import random

import pytest

from siipipe.languages.language import named_languages
from siipipe.streets.register import street_languages
from tests.streets.helpers import Record, codes, link, streets

SAME_STREET = [
    ("fr", "43 rue du Rocher", "Rue du Rocher", "43"),
    ("fr", "25 B AV DU GAL LECLERC", "Avenue du Général Leclerc", "25 B"),
    ("fr", "12bis, r. St-Jean, bât. C", "Rue Saint-Jean", "12BIS"),
    ("fr", "Face au 7 place du 8 mai 1945", "Place du Huit Mai 1945", "7"),
    ("fr", "4 pl. du 25 Août", "Place du Vingt-Cinq Août", "4"),
    ("fr", "3 avenue Foch", "Avenue du Maréchal Foch", "3"),
    ("fr", "9 Grande Rue de la Gare", "GRANDE RUE DE LA GARE", "9"),
    ("fr", "Rue Léon Gambetta 18", "Gambetta (rue Léon)", "18"),
    ("fr", "1200, rue Laurier O.", "Rue Laurier Ouest", "1200"),
    ("es", "C/ Mayor, 5, 2º izda", "CALLE MAYOR", "5"),
    ("es", "Avda. Constitución s/n", "AVENIDA DE LA CONSTITUCIÓN", "S/N"),
    ("es", "Pza. 2 de Mayo, 3", "PLAZA DEL DOS DE MAYO", "3"),
    ("es", "CALLE OCA&amp;Ntilde;A 14", "CALLE DE OCAÑA", "14"),
    ("es", "de la Cruz, 14", "CALLE CRUZ (LA)", "14"),
    ("ca", "Pg Gràcia, 29", "Passeig de Gràcia", "29"),
    ("ca", "Av. Paral.lel, 7", "Avinguda del Paral·lel", "7"),
    ("ca", "Calle Mallorca 4", "Carrer de Mallorca", "4"),
    ("ca", "Pl. 11 de Setembre, 1", "Plaça de l'Onze de Setembre", "1"),
    ("de", "Acker-Str. 12 a", "Ackerstraße", "12 A"),
    ("de", "Muellerstrasse ggü. 3", "Müllerstraße", "3"),
    ("de", "Rathaus, Seesenerstr. 58", "Seesener Straße", "58"),
    ("de", "Str. des 17. Juni 135", "Straße des 17. Juni", "135"),
    ("de", "Straße 33 4", "Straße 33", "4"),
    ("de", "Neubaug. 5", "Neubaugasse", "5"),
    ("en", "203 West 115th Street, 2nd floor", "W 115 ST", "203"),
    ("en", "108 B Carl St Suite 4", "CARL STREET", "108 B"),
    ("en", "108 B Street", "B ST", "108"),
    ("en", "City Hall, 1 Twenty-First Ave #5", "21ST AVE", "1"),
    ("en", "5 St. Mary's Rd Kiosk", "SAINT MARYS ROAD", "5"),
    ("en", "900 E Street, N.W.", "E ST NW", "900"),
    ("en", "Harrison St & 22nd St", "HARRISON ST", None),
]

OTHER_STREET = [
    ("en", "1 Spring Garden St", "SPRING ST"),
    ("en", "1 Spring St", "SPRING GARDEN ST"),
    ("en", "1 N Broad St", "S BROAD ST"),
    ("en", "1 E St NW", "EMERSON ST NW"),
    ("en", "1 3rd St", "3RD AVE"),
    ("en", "1 1st St", "I ST"),
    ("de", "Schumacherstr. 1", "Kurt-Schumacher-Straße"),
    ("de", "Lindenweg 1", "Lindenstraße"),
    ("de", "Am Bahnhof 1", "Zum Bahnhof"),
    ("de", "Dohlengrund 1", "Dohlengrundweg"),
    ("fr", "1 rue de Lyon", "Rue Gustave Lyon"),
    ("fr", "1 rue Saint-Denis", "Rue du Faubourg Saint-Denis"),
    ("fr", "1 rue Julien Lacroix", "Rue Lacroix"),
    ("es", "Calle Mayor 1", "PLAZA MAYOR"),
    ("es", "Calle Cava 1", "CALLE DE LA CAVA BAJA"),
]


@pytest.mark.parametrize(("language", "address", "official", "number"), SAME_STREET)
def test_spelling_finds_its_street(language, address, official, number):
    [found] = link(streets(official), [address], languages=named_languages(language))
    assert (found.name, found.house_number) == (official, number)


@pytest.mark.parametrize(("language", "address", "official"), OTHER_STREET)
def test_lookalike_is_not_linked(language, address, official):
    assert codes(link(streets(official), [address], languages=named_languages(language))) == [None]


def test_missing_type_rules_out_only_minor_streets():
    register = streets("CALLE DEL SOL", "TRAVESIA DEL SOL", "CALLE DEL MAR", "PASEO DEL MAR")
    assert codes(link(register, ["Sol, 3", "Mar, 3"])) == ["CALLE DEL SOL", None]


@pytest.mark.parametrize(
    ("names", "languages"),
    [
        (["CALLE MAYOR", "CALLE REAL", "PASEO DEL MAR"], ["es"]),
        (["CALLE LARGA", "CAMPO SAN POLO", "FONDAMENTA NUOVA"], ["it"]),
        (["Carrer Major", "Plaça Nova"], ["ca"]),
        (["Via Roma", "Piazza Erbe", "Romstraße"], ["it", "de"]),
        (["ROMA", "VERDI"], ["it"]),
    ],
)
def test_language_is_told_from_the_register(names, languages):
    assert [one.code for one in street_languages(streets(*names))] == languages


@pytest.mark.parametrize("languages", ["fr", "es", "ca", "de", "en", "en fr", "it de"])
def test_any_text_gets_a_verdict(languages):
    rng = random.Random(0)
    pieces = [*"',.()-/#&° 01éß·²", " - ", "RUE ", "C/", " ST", "STR.", " N", "DE ", "VINGT ", "B "]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(1500)]
    links = link(streets(*filter(None, texts[:200])), texts, languages=named_languages(languages))
    assert [each.status == "matched" for each in links] == [bool(each.code) for each in links]
    assert len(links) == len(texts)


def test_street_with_two_names_is_found_by_either():
    both = "Rue de la Gare / Bahnhofstrasse"
    links = link(
        streets(both), ["3 rue de la Gare", "Bahnhofstr. 3"], languages=named_languages("fr de")
    )
    assert codes(links) == [both, both]


@pytest.mark.parametrize(
    ("official", "home", "elsewhere"),
    [
        ("Rue Carnot", "1 rue Carnot 69001 Lyon Cedex 01", "1 rue Carnot 69100 Villeurbanne"),
        ("Rue Carnot", "1 rue Carnot Lyon", "1 rue Carnot, Villeurbanne"),
        ("MAIN ST", "1 Main St, Lyon, MS 38645", "1 Main St, Clarksdale, MS 38614"),
    ],
)
def test_town_in_the_address_counts(official, home, elsewhere):
    assert codes(link(streets(official), [Record(home), elsewhere], "Lyon")) == [official, None]
