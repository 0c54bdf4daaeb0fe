import os

import pytest

from arena.bots.intake.reading import list_entries, read_entry
from arena.errors import ArenaError
from tests.bots.intake.uploads import BOT, make_folder


@pytest.mark.parametrize("name", ["bot.py", "shark", "shark.txt", "SHARK.PY"])
def test_a_file_is_taken_alone(tmp_path, name):
    make_folder(tmp_path, {name: BOT, "other.py": b"1"})
    assert read_entry(tmp_path / name).snapshot.files == {"bot.py": BOT}


def test_a_manifest_stands_for_its_folder(tmp_path):
    make_folder(tmp_path, {"bot.toml": b'run = "node a.js"', "a.js": b"1"})
    assert read_entry(tmp_path / "bot.toml") == read_entry(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.py", b"", "is empty"),
        ("a.py", bytes(range(256)), "binary"),
        ("a.tar.gz", b"\x1f\x8b", "Send a zip"),
        ("a.ipynb", b"{}", "nbconvert"),
        ("a.docx", b"PK\x03\x04", "not a bot"),
        ("notes.txt", b"Dear organiser", "not a bot"),
        ("a.zip", BOT, "not a zip"),
    ],
)
def test_files_that_are_no_bots_get_advice(tmp_path, name, content, cause):
    with pytest.raises(ArenaError, match=f"{name} .*{cause}"):
        read_entry(make_folder(tmp_path, {name: content}) / name)


def test_a_missing_path_is_refused(tmp_path):
    for read in (read_entry, list_entries):
        with pytest.raises(ArenaError, match="gone does not exist"):
            read(tmp_path / "gone")


def test_pipes_and_large_files_are_refused_unread(tmp_path):
    odd = make_folder(tmp_path, {"bot.py": BOT}) / "odd.py"
    os.mkfifo(odd)
    for path in (odd, tmp_path):
        with pytest.raises(ArenaError, match="a pipe"):
            read_entry(path)
    odd.unlink()
    with odd.open("wb") as file:
        file.truncate(65 << 20)
    for path in (odd, tmp_path):
        with pytest.raises(ArenaError, match=r"limit of 64 MB.*odd\.py"):
            read_entry(path)


def test_skipped_paths_stay_out_even_through_a_link(tmp_path):
    make_folder(tmp_path, {"bot.py": BOT, "home/arena.db": b"secret"})
    assert read_entry(tmp_path, skip=[tmp_path / "home"]).skipped == ["home"]
    (tmp_path / "db").symlink_to("home/arena.db")
    with pytest.raises(ArenaError, match="leads outside"):
        read_entry(tmp_path, skip=[tmp_path / "home"])


def test_an_upload_may_not_be_a_link_out_of_the_uploads(tmp_path):
    make_folder(tmp_path, {"reference.py": BOT, "uploads/ann.py": BOT})
    link = tmp_path / "uploads/ben.py"
    link.symlink_to("../reference.py")
    assert (
        read_entry(link).snapshot == read_entry(link.with_stem("ann"), within=link.parent).snapshot
    )
    with pytest.raises(ArenaError, match="leads outside"):
        read_entry(link, within=link.parent)


def test_lists_uploads_without_litter(tmp_path):
    litter = [".DS_Store", "__MACOSX/x", "Thumbs.db", "env/pyvenv.cfg", "arena.toml"]
    make_folder(tmp_path, dict.fromkeys(["Cy.rar", "ann.py", "Ben/bot.py", *litter], b""))
    assert [path.name for path in list_entries(tmp_path)] == ["ann.py", "Ben", "Cy.rar"]


def test_a_loose_manifest_does_not_take_in_the_other_uploads(tmp_path):
    make_folder(tmp_path, {"bot.toml": b'run = "python3 ann.py"', "ann.py": BOT})
    with pytest.raises(ArenaError, match="alone is not a bot"):
        read_entry(tmp_path / "bot.toml", within=tmp_path)
