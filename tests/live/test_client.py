"""What the client zips. It has its own copy of the rules, since it is one file."""

import zipfile

import pytest

from arena.bots.read import read_entry
from arena.live.client import RemoteError, _pack

KEPT = "bot.py", "data/weights.bin", "scripts.txt", "tools/lib/helper.py", "arena_protocol/a.py"
LEFT_OUT = (
    *(".git/config", "__pycache__/bot.pyc", "venv/pyvenv.cfg", "venv/etc/big"),
    *("pyvenv.cfg", "lib/big", "data/raw/games.csv", "docs/report.pdf", "notes[1].txt"),
)
MANIFEST = """exclude = ["./data/raw/", "*.pdf", "notes[1].txt", "*.toml"]"""


def packed(folder):
    name, content = _pack(folder)
    (archive := folder.with_name(name)).write_bytes(content)
    with zipfile.ZipFile(archive) as opened:
        return archive, set(opened.namelist())


def test_a_folder_is_sent_as_the_files_that_would_be_stored(bare):
    for name in (*KEPT, *LEFT_OUT):
        bare.write(f"mine/{name}", *[""] * (name != "bot.py"))
    folder = bare.write("mine/bot.toml", MANIFEST).parent
    (folder / "lib64").symlink_to("lib")
    archive, names = packed(folder)
    assert names == {*KEPT, "bot.toml"}
    assert read_entry(archive).snapshot.hash == read_entry(folder).snapshot.hash


@pytest.mark.parametrize("manifest", ["exclude = [", "exclude = 'bot.py'", "exclude = [1]"])
def test_a_bad_bot_toml_is_sent_for_the_server_to_explain(bare, manifest):
    bare.write("mine/bot.py")
    assert packed(bare.write("mine/bot.toml", manifest).parent)[1] == {"bot.py", "bot.toml"}


def test_a_link_out_of_the_folder_is_refused(bare):
    folder = bare.write("mine/bot.py").parent
    (folder / "key").symlink_to(bare.write("private"))
    with pytest.raises(RemoteError, match="key is a link"):
        _pack(folder)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("folder", ["", "agent/"])
def test_nothing_is_sent_that_a_bot_toml_excludes(bare, folder, encoding):
    for name in ("bot.py", "private/key.txt", "notes.pdf", "data/w.txt", "../outer.txt"):
        bare.write(f"mine/{folder}{name}")
    manifest = bare.folder / "mine" / folder / "bot.toml"
    manifest.write_text('exclude = ["private", "*.pdf"]', encoding)
    sent = packed(bare.folder / "mine")[1]
    assert sorted(sent) == list(read_entry(bare.folder / "mine").snapshot.files)
    assert f"{folder}data/w.txt" in sent and f"{folder}private/key.txt" not in sent
