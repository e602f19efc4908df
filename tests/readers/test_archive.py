import gzip
import struct
import zipfile

import pytest

from siipipe.errors import SiipipeError
from siipipe.fetch.contract import Limits
from siipipe.readers.archive import unpack

KML = b"<kml><Placemark/></kml>"


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def names(download, **limits):
    folder = download.parent / "out"
    return [m.relative_to(folder).as_posix() for m in unpack(download, folder, Limits(**limits))]


def test_members_stay_in_the_folder_and_debris_is_skipped(tmp_path):
    members = {"/a/doc.kml": KML, "b\\c.kml": KML, "__MACOSX/._doc.kml": b"", "d/": b""}
    assert names(zipped(tmp_path / "x.kmz", members)) == ["a/doc.kml", "b/c.kml"]


def test_a_member_that_climbs_out_is_refused(tmp_path):
    with pytest.raises(SiipipeError, match="leave its folder"):
        names(zipped(tmp_path / "x.zip", {"../escaped.kml": KML}))
    assert not (tmp_path / "escaped.kml").exists()


def test_two_members_of_one_name_are_both_kept(tmp_path):
    assert len(set(names(zipped(tmp_path / "x.zip", {"a.kml": KML, "./a.kml": KML})))) == 2


def test_archives_in_an_archive_and_gzip(tmp_path):
    inner = zipped(tmp_path / "inner.kmz", {"doc.kml": KML}).read_bytes()
    assert names(zipped(tmp_path / "x.zip", {"a.kmz": inner})) == ["a.kmz.d/doc.kml"]
    (tmp_path / "y.kml.gz").write_bytes(gzip.compress(KML))
    assert names(tmp_path / "y.kml.gz") == ["y.kml"]


def test_endless_nesting_is_refused(tmp_path):
    path = zipped(tmp_path / "x.zip", {"doc.kml": KML})
    for _ in range(4):
        zipped(path, {"x.zip": path.read_bytes()})
    with pytest.raises(SiipipeError, match="archives deep"):
        names(path)


def test_what_is_no_archive_is_its_own_member(tmp_path):
    plain = tmp_path / "plain.kmz"
    plain.write_bytes(KML)
    workbook = zipped(tmp_path / "book.zip", {"[Content_Types].xml": b"", "xl/workbook.xml": b""})
    for path in (plain, workbook):
        assert unpack(path, tmp_path / "out", Limits()) == [path]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"<!DOCTYPE html><html><title>Manutenzione</title>", "web page.*Manutenzione"),
        (b"Service unavailable", "not a zip.*Service unavailable"),
        (b"PK\x03\x04\x14\x00", "cut short"),
        (gzip.compress(KML)[:-9], "cut short"),
    ],
    ids=["empty", "page", "text", "zip", "gzip"],
)
def test_a_false_archive_is_named_for_what_it_is(tmp_path, content, message):
    (tmp_path / "x.kmz").write_bytes(content)
    with pytest.raises(SiipipeError, match=message):
        names(tmp_path / "x.kmz")


def test_a_kmz_needs_kml(tmp_path):
    with pytest.raises(SiipipeError, match="no KML"):
        names(zipped(tmp_path / "x.kmz", {"readme.txt": b"hello"}))


def test_limits(tmp_path):
    with pytest.raises(SiipipeError, match="max_members"):
        names(zipped(tmp_path / "many.zip", {f"{n}.kml": KML for n in range(4)}), max_members=3)
    with pytest.raises(SiipipeError, match="max_unzipped_mb"):
        names(zipped(tmp_path / "big.zip", {"a.kml": bytes(2**21)}), max_unzipped_mb=1)
    assert not (tmp_path / "out").exists()
    (tmp_path / "big.gz").write_bytes(gzip.compress(bytes(2**24)))
    with pytest.raises(SiipipeError, match="max_unzipped_mb"):
        names(tmp_path / "big.gz", max_unzipped_mb=1)
    assert (tmp_path / "out/big").stat().st_size < 2**21


def test_a_directory_that_understates_a_size_writes_no_more(tmp_path):
    path = zipped(tmp_path / "x.zip", {"a.kml": bytes(2**24)})
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", 2**24), struct.pack("<I", 100)))
    with pytest.raises(SiipipeError, match="damaged"):
        names(path, max_unzipped_mb=1)
    assert (tmp_path / "out/a.kml").stat().st_size <= 100


def test_a_huge_directory_is_refused_before_it_is_parsed(tmp_path):
    size = 2**23
    end = struct.pack("<4s4H2IH", b"PK\x05\x06", 0, 0, 1, 1, size, 4, 0)
    (tmp_path / "x.zip").write_bytes(b"PK\x03\x04" + bytes(size) + end)
    with pytest.raises(SiipipeError, match="max_members"):
        names(tmp_path / "x.zip")
