"""Zips as people make them are unpacked, and harmful ones are refused."""

import random
import stat
import zipfile
from contextlib import suppress

import pytest

from benchgate.board import PredictionSchemaError
from benchgate.board.service import zips
from support.board_service import zip_of


def unpacked(folder, content, most_bytes=2**30):
    folder.mkdir(exist_ok=True)
    (folder / "sent.zip").write_bytes(content)
    zips.unpack(folder / "sent.zip", folder / "out", most_bytes=most_bytes)
    return sorted(file.relative_to(folder / "out").as_posix() for file in folder.glob("out/**/*") if file.is_file())


def named(*names):
    return zip_of(*((name, "x") for name in names))


def link():
    member = zipfile.ZipInfo("topic.csv")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zip_of((member, "elsewhere"))


@pytest.mark.parametrize(
    "names",
    [
        ["a.csv", "lib/b.py"],
        ["./a.csv", "./lib/b.py"],
        ["run 1/", "run 1/a.csv", "run 1/lib/b.py", "__MACOSX/run 1/._a.csv", ".DS_Store"],
        ["home/ada/out/a.csv", "home/ada/out/lib/b.py"],
        ["out\\a.csv", "out\\lib\\", "out\\lib\\b.py"],
    ],
)
def test_enclosing_folders_and_clutter_are_dropped(tmp_path, names):
    assert unpacked(tmp_path, named(*names)) == ["a.csv", "lib/b.py"]


def test_a_name_from_macos_is_read_as_utf8(tmp_path):
    assert unpacked(tmp_path, named("the??me.csv").replace(b"the??", "the\u0300".encode())) == ["thème.csv"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (named("../a.csv"), "points outside"),
        (named("a\\..\\..\\b.csv"), "points outside"),
        (named("/a.csv"), "points outside"),
        (named("C:\\a.csv"), "points outside"),
        (link(), "is a link"),
        (named("a.csv", "b.csv").replace(b"b.csv", b"a.csv"), "twice"),
        (named("a.csv", "./a.csv"), "twice"),
        (named("a", "a/b"), "clash"),
        (named("a" * 300), "too long"),
        (named("a/" * 40 + "b"), "folders deep"),
        (zip_of(("a.csv", bytes(2**24 + 1))), "expands more than"),
        (zip_of(("a.csv", "x"), compression=zipfile.ZIP_BZIP2), "Deflate"),
        (named("a.csv")[:-30], "damaged"),
        (b"", "not a zip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_harmful_zip_is_refused(tmp_path, content, words):
    with pytest.raises(PredictionSchemaError, match=words):
        unpacked(tmp_path, content)
    assert {path.name for path in tmp_path.iterdir()} == {"sent.zip", "out"}


def test_the_limits_on_size_and_number(tmp_path, monkeypatch):
    monkeypatch.setattr(zips, "MOST_FILES", 2)
    assert unpacked(tmp_path / "at", named("a", "b"), most_bytes=2) == ["a", "b"]
    with pytest.raises(PredictionSchemaError, match="past this board's limit"):
        unpacked(tmp_path / "size", named("a", "b"), most_bytes=1)
    with pytest.raises(PredictionSchemaError, match="more than 2 files"):
        unpacked(tmp_path / "number", named("a", "b", "c"))


def test_damage_anywhere_is_refused_or_harmless(tmp_path):
    whole, chance = zip_of(("d/a.csv", "id,prediction\n" * 9)), random.Random(0)
    for place in range(len(whole)):
        damaged = whole[:place] + bytes([whole[place] ^ chance.randrange(1, 256)]) + whole[place + 1 :]
        with suppress(PredictionSchemaError):
            for name in unpacked(tmp_path / str(place), damaged):
                assert (tmp_path / str(place) / "out" / name).read_text() == "id,prediction\n" * 9
