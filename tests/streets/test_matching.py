import pytest

from tests.streets.helpers import FIRST_NAMES, codes, link, streets

SAME_STREET = [
    ("P.za Verdi", "PIAZZA GIUSEPPE VERDI"),
    ("V.le F.lli Cervi", "VIALE FRATELLI CERVI"),
    ("L.no S. Rosa", "LUNGARNO DI SANTA ROSA"),
    ("Piazza SS. Annunziata", "PIAZZA DELLA SANTISSIMA ANNUNZIATA"),
    ("Via Sant'Anna", "VIA S.ANNA"),
    ("Via G. Verdi", "VIA GIUSEPPE VERDI"),
    ("Via A Volta", "VIA ALESSANDRO VOLTA"),
    ("Via Verdi Giuseppe", "VIA GIUSEPPE VERDI"),
    ("Via Verdi, Giuseppe 4", "VIA GIUSEPPE VERDI"),
    ("Via G. Verdi", "VIA VERDI GIUSEPPE"),
    ("Via Giuseppe Verdi", "VIA VERDI"),
    ("Via G.B. Vico", "VIA GIAMBATTISTA VICO"),
    ("Via Camillo Benso Cavour", "VIA CAMILLO CAVOUR"),
    ("Via Don Minzoni", "VIA DON GIOVANNI MINZONI"),
    ("Via Dante", "VIA DANTE ALIGHIERI"),
    ("Via Levi", "VIA PRIMO LEVI"),
    ("Corso Vittorio Emanuele", "CORSO VITTORIO EMANUELE II"),
    ("Via Pini", "VIA DEI PINI"),
    ("Via dell’Università", "VIA DELLA UNIVERSITA'"),
    ("Via Lamarmora", "VIA ALFONSO LA MARMORA"),
    ("Via Monte Bello", "VIA MONTEBELLO"),
    ("Viale XI Agosto", "VIALE UNDICI AGOSTO"),
    ("Viale 11 agosto 4", "VIALE XI AGOSTO"),
    ("Via 1° Maggio", "VIA PRIMO MAGGIO"),
    ("Via 21 Aprile", "VIA XXI APRILE 1945"),
    ("Piazza Giovanni XXIII", "Piazza Giovanni Ventitreesimo"),
    ("Via Giuseppe Garibladi", "VIA GIUSEPPE GARIBALDI"),
    ("Via Macchiavelli", "VIA NICCOLO MACHIAVELLI"),
    ("Via Borgo Pinti", "BORGO PINTI"),
    ("Via Alli - Maccarani", "VIA DEGLI ALLI-MACCARANI"),
    ("Viale Famagosta-Metro", "VIALE FAMAGOSTA"),
    ("Via Matteotti prima di Via Cavour", "VIA GIACOMO MATTEOTTI"),
    ("Via De Amicis 2", "VIA DE AMICIS EDMONDO"),
    ("C.so di P.ta Ticinese", "CSO PORTA TICINESE"),
    ("Ghibellina, 70", "VIA GHIBELLINA"),
]

OTHER_STREET = [
    ("Via Gino Capponi", "VIA PIER CAPPONI"),
    ("Via G. Capponi", "VIA PIER CAPPONI"),
    ("Via Maria Rossi", "VIA MARIO ROSSI"),
    ("Piazza Verdi", "VIA VERDI"),
    ("Viale Verdi", "VIA VERDI"),
    ("Via Don Milani", "VIA FULVIO MILANI"),
    ("Via dei Martelli", "VIA DIEGO MARTELLI"),
    ("Via Diego Martelli", "VIA DEI MARTELLI"),
    ("Via Milano", "VIA PIETRO DA MILANO"),
    ("Via Modena", "VIA GUSTAVO MODENA"),
    ("Via Gustavo Modena", "VIA MODENA"),
    ("Via Rosa", "VIA MONTE ROSA"),
    ("Via Gallo", "VIA SAN GALLO"),
    ("Via S. Maria", "VIA SANTA MARIA A CINTOIA"),
    ("Via Bolognese", "VIA BOLOGNESE NUOVA"),
    ("Via Maggio", "VIA PRIMO MAGGIO"),
    ("Via 24 Maggio", "VIA PRIMO MAGGIO"),
    ("Via Vittorio Emanuele III", "VIA VITTORIO EMANUELE II"),
    ("Via del Platano", "VIA DEI PLATANI"),
    ("Via Corsini", "VIA ORSINI"),
    ("Via Romagna", "VIA ROMANA"),
    ("Via Alfani", "VIA FANI"),
    ("Via Giuseppe", "VIA GIUSEPPE VERDI"),
    ("Scandicci", "VIA DI SCANDICCI"),
]


@pytest.mark.parametrize(("address", "official"), SAME_STREET)
def test_spelling_finds_its_street(address, official):
    [found] = link(streets(official, "VIA GIUSEPPE MAZZINI"), [address])
    assert (found.status, found.name) == ("matched", official)


@pytest.mark.parametrize(("address", "official"), OTHER_STREET)
def test_lookalike_is_not_linked(address, official):
    [found] = link(streets(official), [address])
    assert (found.code, found.name) == (None, None)
    assert found.status in ("review", "no_match")


def test_tie_goes_to_review_with_ranked_candidates():
    register = streets("PIAZZA CAPPONI", "VIA PIER CAPPONI", "VIA GINO CAPPONI", "VIA ROMA")
    [found] = link(register, ["Via Capponi 3"])
    assert (found.status, found.reason) == ("review", "several streets fit")
    assert [each["name"] for each in found.candidates] == [
        "VIA GINO CAPPONI",
        "VIA PIER CAPPONI",
        "PIAZZA CAPPONI",
    ]


def test_any_street_with_the_given_words_is_a_rival():
    register = streets("VIA SFORZA FRANCESCO", "VIA SFORZA ASCANIO")
    surname, whole = link(register, ["Via Sforza 3", "Via Ascanio Sforza 3"])
    assert (surname.reason, whole.code) == ("several streets fit", "VIA SFORZA ASCANIO")


def test_register_may_abbreviate_types_its_own_way():
    own = ["ALZ NAVIGLIO GRANDE", "GLL UNIONE"]
    register = streets(*own, "VIA UNIONE", *(f"VIA {name}" for name in sorted(FIRST_NAMES)[:9]))
    assert codes(link(register, ["Alzaia Naviglio Grande 4", "Galleria dell'Unione"])) == own


def test_exact_name_beats_a_longer_one():
    assert link(streets("VIA DANTE", "VIA DANTE BENAZZI"), ["Via Dante 1"])[0].code == "VIA DANTE"


def test_address_without_a_type_does_not_choose_between_types():
    [found] = link(streets("BORGO SANTA CROCE", "PIAZZA DI SANTA CROCE"), ["Santa Croce, 16"])
    assert found.status == "review"


def test_common_surname_is_narrowed_without_losing_ties():
    names = [f"VIA {first} ROSSI" for first in sorted(FIRST_NAMES)[:120]]
    full, initial = link(streets(*names), ["Via Rossi Aldo", "Via A. Rossi"])
    assert (full.code, initial.status) == ("VIA ALDO ROSSI", "review")
