"""What is taken from a script, a folder or a zip, and what is refused."""

import os
import re
import resource
import subprocess
import sys

import pytest

from arena.bots import tree
from arena.bots.read import read_entry, read_handed_in
from arena.bots.tree import DiskNode
from arena.errors import ArenaError
from tests.bots.uploads import BOT, make_folder, make_zip

ELF = b"\x7fELF\r\n\0"


def test_the_whole_tree_is_kept_with_its_own_names_and_bytes(send):
    files = {
        "agent/My Bot.PY": BOT.decode().replace("\n", "\r\n").encode("utf-16"),
        "agent/names.py": b"# Zo\xeb",
        "models/w4.json": b"{}",
        "report.pdf": b"%PDF",
    }
    assert send(files).snapshot.files == files


@pytest.mark.parametrize("enclosing", ["", "shark/", "mine-1.0/final/"])
def test_enclosing_folders_make_no_other_version(send, tmp_path, enclosing):
    files = {"src/main.py": BOT, "data/w": b"1"}
    sent = send({enclosing + path: content for path, content in files.items()} | {".git/x": b""})
    plain = read_entry(make_folder(tmp_path / "plain", files))
    assert (sent.snapshot, sent.snapshot.start) == (plain.snapshot, plain.snapshot.start)


@pytest.mark.parametrize("line", ["import shark.x", "from . import x", "open('shark/x.py')"])
def test_an_enclosing_folder_that_the_code_needs_is_kept(send, tmp_path, line):
    files = {"bot.py": line.encode() + b"\n" + BOT, "x.py": b""}
    sent = send({f"top/shark/{path}": content for path, content in files.items()})
    plain = read_entry(make_folder(tmp_path / "shark", files))
    assert list(sent.snapshot.files) == ["shark/bot.py", "shark/x.py"]
    assert sent.snapshot == plain.snapshot and plain.root == tmp_path
    assert sent.root in (None, tmp_path / "entry/top")


def test_litter_is_skipped_and_listed(send):
    litter = ["__MACOSX", "a/.arena", "a/.git", "a/__pycache__", "a/python3"]
    stray = ["a/.DS_Store", "a/._bot.py", "a/.env", "a/Thumbs.db", "a/bot.py~"]
    files = {"a/bot.py": BOT, "a/lib/data.txt": b"1", "a/python3/pyvenv.cfg": b""}
    entry = send(files | dict.fromkeys([*(f"{name}/x/y.py" for name in litter), *stray], b"x"))
    assert list(entry.snapshot.files) == ["bot.py", "lib/data.txt"]
    assert entry.skipped == sorted(litter + stray)


def test_an_environment_made_in_the_bots_own_folder_is_skipped(send):
    files = {"bot.py": BOT, "pyvenv.cfg": b"", "bin/activate": b"", "Lib/x.py": b""}
    assert list(send(files, [("bin/python", "/usr/bin/python3")]).snapshot.files) == ["bot.py"]


@pytest.mark.parametrize("top", ["", "mine/"])
def test_exclude_leaves_out_more_before_any_limit_counts(send, monkeypatch, top):
    monkeypatch.setattr(tree, "MAX_FILES", 5)
    kept = {"bot.py": BOT, "data/raw.txt": b"", "x/data/raw": b""}
    kept["bot.toml"] = rb"exclude = ['data\raw/', '*.pdf', 'a[1]', '*.toml', 'link']"
    gone = [*(f"data/raw/{number}" for number in range(9)), "docs/a.pdf", "a[1]"]
    files = {top + path: kept.get(path, b"") for path in (*kept, *gone)}
    entry = send(files, [(f"{top}link", "/elsewhere")])
    assert entry.snapshot.files == kept
    assert entry.skipped == [top + path for path in ("a[1]", "data/raw", "docs/a.pdf", "link")]


@pytest.mark.parametrize("top", ["", "mine/"])
@pytest.mark.parametrize(
    ("limit", "extra", "words"),
    [
        (
            "MAX_BYTES",
            {"report.pdf": bytes(30_000), "d/all.csv": bytes(90_000)},
            r"all\.csv.*report",
        ),
        ("MAX_FILES", {f"d/{number}": b"" for number in range(9)}, "limit of 5 files"),
    ],
)
def test_too_much_gets_advice_that_works(send, monkeypatch, top, limit, extra, words):
    monkeypatch.setattr(tree, limit, {"MAX_BYTES": 50_000, "MAX_FILES": 5}[limit])
    files = {top + path: content for path, content in ({"bot.py": BOT} | extra).items()}
    with pytest.raises(ArenaError, match=words) as refusal:
        send(files)
    line, place = re.search(r"(exclude = .*\]) in a bot.toml (.*)\.", str(refusal.value)).groups()
    assert place == (f"in {top}" if top else "at its top")
    assert "bot.py" in send(files | {f"{top}bot.toml": line.encode()}).snapshot.files


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"d/" * 40 + "x": b""}, "limit of 32 folders"),
        ({"a\x1b": b""}, "control character"),
        ({"é": b"", "e\u0301": b""}, "twice"),
        ({"bot.toml": b" " * 70_000}, "larger than the limit of 64 KB"),
    ],
)
def test_refusals_name_the_cause(send, files, cause):
    with pytest.raises(ArenaError, match=cause):
        send({"bot.py": BOT} | files)


def test_links_within_the_bot_become_copies(send):
    links = [("data/up", ".."), ("latest", "data"), ("x", "data/../data/x")]
    entry = send({"bot.py": BOT, "data/x": b"1"}, links)
    assert entry.snapshot.files == {"bot.py": BOT, "data/x": b"1", "latest/x": b"1", "x": b"1"}


@pytest.mark.parametrize(
    ("target", "cause"),
    [("../other", "outside"), ("/absent", "outside"), ("gone", "nowhere"), ("link", "nowhere")],
)
def test_other_links_are_refused(send, target, cause):
    with pytest.raises(ArenaError, match=f"link is a link that leads {cause}"):
        send({"bot.py": BOT}, [("link", target)])


def test_what_is_executable_follows_from_the_contents(send):
    files = {"bot.toml": b"run = \"./go 'a b'\"", "go": b"", "x.sh": b"#!/bin/sh\n"}
    snapshot = send(files | {"engine": ELF, "engine.c": b"int x;"}).snapshot
    assert snapshot.start.command == ("./go", "a b")
    assert snapshot.executables == {"go", "x.sh", "engine"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_may_be_saved_by_notepad(send, encoding):
    manifest = 'run = ["node", "a.js"]\r\n'.encode(encoding)
    assert send({"bot.toml": manifest}).snapshot.start.command == ("node", "a.js")


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ('exlude = ["x"]', "Unknown key 'exlude'.*exclude"),
        ("[search]", "Unknown key 'search'.*another name"),
        ("", "no entry point"),
        ("run = 3", "it is 3"),
        ("script = 3", "script cannot be 3"),
        ('script = "a\\nb.py"', "written with /"),
        ("script = 'a.py'\nrun = 'x'", "both script and run"),
        ("run = []", "must be a command"),
        ('run = ["a", 1]', "must be a command"),
        ('run = "a \'b"', "no closing quotation"),
        (r"run = ['bin\bot']", "write paths with /"),
        ('run = "./bot"', "Send the source"),
        ('run = "../bot"', "not among the bot's files"),
        ('run = "make && ./bot"', "without a shell"),
        ('run = "./a.exe"', "built for Windows"),
        ('exclude = "data"', "a list"),
        ('exclude = ["../data"]', "Give a path below"),
        ('exclude = ["**/*.pdf"]', "at most one"),
        ("exclude = [" + "'a*'," * 21 + "]", "may have 20 items"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_manifest_is_named(tmp_path, manifest, cause):
    with pytest.raises(ArenaError, match=cause):
        read_entry(make_folder(tmp_path, {"bot.toml": manifest, "a.exe": b"MZ"}))


def test_a_file_of_that_name_below_the_code_may_be_the_bots_own(send):
    assert send({"bot.py": BOT, "config/bot.toml": b"[search]"}).snapshot.start.script == "bot.py"


def test_small_uploads_cannot_cost_much(tmp_path):
    """Under a cap on memory and time, in a process of their own."""
    chain = "".join(f"a{number} = a{number + 1} + a{number + 1}\n" for number in range(999))
    sources = [
        "(" * 5000,
        "f'" + "{a}" * 160_000 + "'",
        "x = [[[[[[[[[[[[[[[[[[[[a]]]]]]]]]]]]]]]]]]]]\n" * 10_000 + "a b",
        "x = " + "1+" * 10_000 + "1",
        "x = " + "a." * 50_000 + "b",
        f"{chain}open(a0)",
        "open('\\d/../../../../' + '*a' * 200)",
        "a = [" + "1," * 5000 + "]\n" + "if a: pass\n" * 2000,
        "# coding: punycode\n-" + "a" * 400_000,
    ]
    uploads = [
        {"bot.py": BOT, "bot.toml": "a." * 12_000 + "a = 1\n"},
        {"bot.py": BOT, "bot.toml": "run = " + "[" * 5000},
        {f"{number}/bot.toml": "exclude = ['x']" for number in range(999)},
        *(
            {"a/bot.py": BOT + source.encode(), "b.py": BOT, "bot.toml": "script = 'a/bot.py'"}
            for source in sources
        ),
    ]
    # Each of many scripts names all the others, among many more strings.
    names = [f"s{number}.py" for number in range(99)]
    crowd = BOT + repr([*names, *map(str, range(4000))]).encode()
    uploads.append(dict.fromkeys(["a/bot.py", *(f"a/{name}" for name in names)], crowd) | {"x": ""})
    paths = [make_zip(tmp_path / f"{number}.zip", files) for number, files in enumerate(uploads)]
    program = """
import pathlib, sys
from arena.bots.read import read_entry
from arena.errors import BotRejected
for path in sys.argv[1:]:
    try:
        print(read_entry(pathlib.Path(path)).snapshot.start.script)
    except BotRejected as refusal:
        print(refusal)
"""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (300 << 20, 300 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    said = subprocess.check_output(
        [sys.executable, "-c", program, *paths], text=True, preexec_fn=cap
    )
    dotted, nested, many, *read = said.splitlines()
    assert "dotted name" in dotted and "nested too deeply" in nested and "limit of 20" in many
    assert read == ["a/bot.py"] * (len(sources) + 1)


@pytest.mark.parametrize("name", ["bot.py", "shark", "shark.txt", "SHARK.PY"])
def test_a_file_is_taken_alone(tmp_path, name):
    make_folder(tmp_path, {name: BOT, "other.py": b"1"})
    assert read_entry(tmp_path / name).snapshot.files == {name: BOT}


def test_a_manifest_stands_for_its_folder(tmp_path):
    make_folder(tmp_path, {"bot.toml": b'run = "node a.js"', "a.js": b"1"})
    assert read_entry(tmp_path / "bot.toml") == read_entry(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.py", b"", "is empty"),
        ("a.py", bytes(range(256)), "binary"),
        ("a.py", BOT.decode().encode("utf-16-le"), "Save it as UTF-8"),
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
    with pytest.raises(ArenaError, match="gone does not exist"):
        read_entry(tmp_path / "gone")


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


def test_a_name_that_is_not_utf8_is_stored(tmp_path):
    make_folder(tmp_path, {"bot.py": BOT, os.fsdecode(b"caf\xe9"): b""})
    assert list(read_entry(tmp_path).snapshot.files) == ["bot.py", "caf%E9"]


def handed_in(folder):
    return read_handed_in(DiskNode(folder, folder).children())


def test_a_zip_that_is_handed_in_is_opened_unless_beside_a_script(tmp_path):
    make_zip(tmp_path / "upload", {"mine/bot.py": BOT})
    assert list(handed_in(tmp_path).snapshot.files) == ["bot.py"]
    (tmp_path / "upload").rename(tmp_path / "a.zip")
    make_folder(tmp_path, {"weights.md": b"1"})
    assert list(handed_in(tmp_path).snapshot.files) == ["bot.py", "weights.md"]
    make_folder(tmp_path, {"main.py": BOT})
    assert list(handed_in(tmp_path).snapshot.files) == ["a.zip", "main.py", "weights.md"]


def test_a_manifest_that_is_handed_in_alone_is_no_bot(tmp_path):
    with pytest.raises(ArenaError, match="alone is not a bot"):
        handed_in(make_folder(tmp_path, {"bot.toml": b'run = "python3 ann.py"'}))
