"""Encodings, on invented names."""

import pytest

from siipipe.errors import SiipipeError
from tests.readers.tabular_support import read_content


def table(names):
    return "id;name\n" + "".join(f"{n};{name}\n" for n, name in enumerate(names))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", ["Библиотека у пруда", "Детская школа"]),
        ("cp1253", ["Δημοτική βιβλιοθήκη", "Παιδικός σταθμός"]),
        ("cp932", ["市立図書館①", "ひがし公民館", "みどり小学校"]),
        ("gbk", ["桑树图书馆", "第一小学", "人民公园"]),
        ("cp949", ["시립도서관", "초등학교"]),
        ("cp1256", ["المكتبة العامة", "مدرسة ابتدائية"]),
        ("cp1252", ["Praça da Sé", "Rua Conceição"]),
    ],
)
def test_the_worlds_encodings_are_told(tmp_path, encoding, names):
    result = read_content(tmp_path, table(names).encode(encoding))
    assert [fields["name"] for fields in result.fields] == names


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("windows-1250", ["Biblioteka Główna", "Ośrodek Zdrowia w Łodzi"]),
        ("windows-1254", ["Halk Kütüphanesi", "Sağlık Ocağı", "Çarşı"]),
    ],
)
def test_a_doubt_names_the_setting_that_reads_right(tmp_path, encoding, names):
    content = table(names).encode(encoding)
    with pytest.raises(SiipipeError, match=f'encoding = "{encoding}" reads'):
        read_content(tmp_path, content)
    result = read_content(tmp_path, content, encoding=encoding)
    assert [fields["name"] for fields in result.fields] == names
