import struct
import zipfile

import pytest

from arena.bots.read import read_entry
from arena.errors import ArenaError
from tests.bots.uploads import BOT, make_zip

FLAGS, COMPRESSED_SIZE, SIZE = 8, 20, 24  # Offsets in a member's central header.


@pytest.fixture
def path(tmp_path):
    return tmp_path / "entry.zip"


def patch_header(path, offset, layout, value):
    data = bytearray(path.read_bytes())
    struct.pack_into(layout, data, data.rindex(b"PK\x01\x02") + offset, value)
    path.write_bytes(data)


def test_backslashes_separate_folders(path):
    make_zip(path, {"a\\": b"", "a\\bot.py": BOT, ".\\a\\lib\\x.py": b"1"})
    assert list(read_entry(path).snapshot.files) == ["bot.py", "lib/x.py"]


def test_a_zip_is_known_without_its_extension(tmp_path):
    assert (
        read_entry(make_zip(tmp_path / "upload", {"bot.py": BOT})).snapshot.start.script == "bot.py"
    )


@pytest.mark.parametrize(
    ("raw", "is_doubtful"),
    [("é".encode(), False), ("e\u0301".encode(), False), ("é".encode("cp437"), True)],
)
def test_names_whose_encoding_is_not_stated(path, raw, is_doubtful):
    stand_in = b"Q" * len(raw) + b".txt"
    make_zip(path, {"bot.py": BOT, stand_in.decode(): b""})
    path.write_bytes(path.read_bytes().replace(stand_in, raw + b".txt"))
    entry = read_entry(path)
    assert "é.txt" in entry.snapshot.files
    assert ("é.txt may be misspelt" in " ".join(entry.warnings)) == is_doubtful


@pytest.mark.parametrize("name", ["../x", "/x", "a/../../x", "..\\x", "C:\\x", ".git/../../x"])
def test_paths_that_escape_are_refused_with_nothing_written(path, name):
    with pytest.raises(ArenaError, match="leads outside"):
        read_entry(make_zip(path, {"bot.py": BOT, name: b"x"}))
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", ["./bot.py", "bot.py/x"])
def test_duplicate_members_are_refused(path, name):
    with pytest.raises(ArenaError, match=r"bot\.py twice"):
        read_entry(make_zip(path, {"bot.py": BOT, name: b"x"}))


@pytest.mark.parametrize(
    ("offset", "layout", "value", "cause"),
    [
        (FLAGS, "<H", 1, "encrypted"),
        (SIZE, "<I", 1 << 30, "limit of 64 MB"),
        (SIZE, "<I", 10, "damaged"),
        (SIZE, "<I", 2 << 20, "damaged"),
        (COMPRESSED_SIZE, "<I", 1 << 30, "damaged"),
    ],
)
def test_headers_are_checked_and_not_believed(path, offset, layout, value, cause):
    patch_header(make_zip(path, {"bot.py": BOT, "zeros": bytes(1 << 20)}), offset, layout, value)
    with pytest.raises(ArenaError, match=cause):
        read_entry(path)


def test_methods_that_cannot_be_bounded_are_refused(path):
    with pytest.raises(ArenaError, match="Deflate"):
        read_entry(make_zip(path, {"bot.py": BOT}, method=zipfile.ZIP_BZIP2))


def test_a_huge_list_of_members_is_refused_unread(path):
    make_zip(path, {f"{number}{'x' * 60_000}": b"" for number in range(150)})
    with pytest.raises(ArenaError, match="too many files"):
        read_entry(path)


def test_damage_anywhere_is_refused_or_harmless(path):
    whole = make_zip(path, {"bot.py": BOT}).read_bytes()
    refused = 0
    for at in range(len(whole)):
        for bit in (0x01, 0x80):
            with path.open("r+b") as file:  # Cutting a file short first is slow.
                file.write(whole[:at] + bytes([whole[at] ^ bit]) + whole[at + 1 :])
            try:
                assert list(read_entry(path).snapshot.files.values()) == [BOT]
            except ArenaError:
                refused += 1
    assert refused > len(whole) / 2
