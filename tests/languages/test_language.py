import hashlib
import json

import pytest

from siipipe.errors import SiipipeError
from siipipe.languages.language import DEFAULT_LANGUAGES, Language
from siipipe.records.labels import role_labels, with_role

RELEASED_ROLES = """name street street_continued house_number house_letter house_colour telephone
area_code description city province notes"""


def test_process_without_a_language_keeps_the_released_labels():
    labels = json.dumps([role_labels()[role] for role in RELEASED_ROLES.split()])
    assert hashlib.sha256(labels.encode()).hexdigest()[:12] == "d44a11147917"


def test_other_languages_labels_count_only_when_asked_for():
    german = Language(DEFAULT_LANGUAGES[0].path.with_name("de.toml"))
    assert with_role("street", ["Anschrift"]) == []
    assert with_role("street", ["Via", "Anschrift"], (german, *DEFAULT_LANGUAGES)) == [
        "Anschrift",
        "Via",
    ]


def test_wrong_table_is_named(tmp_path):
    (path := tmp_path / "xx.toml").write_text('[labels]\nname = "naam"')
    with pytest.raises(SiipipeError, match=r"xx\.toml: cannot read \[labels\]"):
        with_role("name", ["naam"], (Language(path),))
