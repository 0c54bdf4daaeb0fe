"""What the client zips. It has its own copy of the rules, since it is one file."""

import json
import socket
import zipfile

import pytest

from arena import Arena, HostError, InvalidInput
from arena.bots.read import read_entry
from arena.live.challenges import client as challenges
from arena.live.client import RemoteError, _pack, main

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
        return archive, {each.filename for each in opened.infolist() if not each.is_dir()}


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


@pytest.fixture
def connections(monkeypatch):
    """Where the client tries to connect. Nothing leaves the test."""
    tried = []

    def refuse(address, *_, **__):
        tried.append(address[0])
        raise ConnectionRefusedError

    monkeypatch.setattr(socket, "create_connection", refuse)
    monkeypatch.setenv("ARENA_TOKEN", "secret")
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return tried


@pytest.mark.parametrize("host", ["arena.invalid", "192.0.2.1", "127.0.0.1.invalid"])
def test_a_token_leaves_the_machine_without_tls_only_if_asked(bare, connections, capsys, host):
    path, arena = bare.write("bot.py"), Arena(bare.folder / "home")
    with pytest.raises(InvalidInput, match="--insecure"):
        arena.submit(path, to=f"http://{host}")
    assert main([str(path), "--to", f"http://{host}"]) == 1
    assert "--insecure" in capsys.readouterr().err and not connections
    with pytest.raises(InvalidInput, match="--insecure"):
        arena.compare(path, to=f"http://{host}")
    assert challenges.main([str(path), "--to", f"http://{host}", "--json"]) == 1
    assert "--insecure" in json.loads(capsys.readouterr().out)["error"] and not connections
    for flags in ({"to": f"http://{host}", "insecure": True}, {"to": f"https://{host}"}):
        with pytest.raises(HostError, match="cannot be reached"):
            arena.submit(path, **flags)
    main([str(path), "--to", f"http://{host}", "--insecure"])
    assert connections == [host] * 3


@pytest.mark.parametrize("host", ["localhost", "127.0.0.2", "[::1]"])
def test_a_token_for_this_machine_goes_through_no_proxy(bare, connections, monkeypatch, host):
    monkeypatch.setenv("http_proxy", "http://proxy.invalid:3128")
    main([str(bare.write("bot.py")), "--to", f"http://{host}:8000"])
    assert connections == [host.strip("[]")]
