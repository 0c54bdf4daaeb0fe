import pytest

from arena.course.importing.copies import code_fingerprint
from arena.model.snapshot import Snapshot

CODE = "if x:\n    y = open('w.txt', '#')\n"


def fingerprint(files):
    encoded = {name: x.encode() if isinstance(x, str) else x for name, x in files.items()}
    return code_fingerprint(Snapshot(encoded))


@pytest.mark.parametrize(
    "files",
    [
        {"bot.py": "\ufeff# Ann's\r\n\r\nif x:  # \"why\r\n  \r\n    y = open('w.txt', '#')"},
        {"bot.py": CODE.encode("utf-16")},
        {"bot.py": b"# Zo\xeb\n" + CODE.encode()},
        {"src/Mine.PY": CODE, "src/__init__.py": "", "bot.toml": 'script = "src/Mine.PY"'},
        {"mine.py.txt": CODE},
        {"bot.py": CODE, "report.pdf": "%PDF", "README.txt": "Mine.", "plot.png": b"\0"},
    ],
)
def test_a_fingerprint_ignores_what_is_not_the_bot(files):
    assert fingerprint(files) == fingerprint({"bot.py": CODE})


def test_other_languages_lose_their_comments_too():
    assert fingerprint({"a.js": "/* a\nb */\nf(); // c"}) == fingerprint({"b.js": "f();\n"})


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("a.py", "y = '#a'", "y = '#b'"),
        ("a.py", "y = '\\'#a'", "y = '\\'#b'"),
        ("a.py", '"""a\n\n"#b"""', '"""a\n"#b"""'),
        ("a.py", "if x:\n  a\n  b", "if x:\n  a\nb"),
        ("a.py", "a // 2", "a // 3"),
        ("w.txt", "1", "2"),
        ("models/net.npy", b"\0 \n", b"\0\n"),
    ],
)
def test_a_fingerprint_sees_every_change_of_code_or_data(name, one, other):
    assert fingerprint({"bot.py": CODE, name: one}) != fingerprint({"bot.py": CODE, name: other})


@pytest.mark.parametrize("piece", [b"(", b"'", b'"\\', b"\0\xff", b" ", b"/* ", b'"""\\'])
def test_a_fingerprint_survives_any_source(piece):
    for path in ("bot.py", "bot.js"):
        assert fingerprint({path: piece * 100_000}) != fingerprint({path: "x"})
