"""A command that edits a process file changes its lines, and nothing else about the file."""

import pytest

from tests.city import places, table


@pytest.mark.parametrize("command", ["remove", "upgrade"])
def test_a_private_file_stays_private_and_a_link_stays_a_link(city, command):
    old = '\ufeffsource = "source.csv"\r\nkey = ["ID"]\r\n'.encode()
    real = city.write("private/p.toml", old)
    real.chmod(0o600)
    (link := city.root / "data/processes/p.toml").symlink_to(real)
    city.run(table(places(2)))
    city.ok(command, "p")
    new = real.read_bytes()
    assert new.startswith(old) and new != old
    assert new.count(b"\n") == new.count(b"\r\n")
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o600
