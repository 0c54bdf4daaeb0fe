import hashlib
import pickle
import zlib

import msgpack
import pytest

from arena.course.importing.copies import code_fingerprint
from arena.model.snapshot import Snapshot

SNAPSHOT = Snapshot({"run": b"#!", "data/é.bin": b"\0\xff", "a.py": b""}, frozenset({"run"}))


def test_the_hash_is_the_stated_encoding():
    one, two = (1).to_bytes(8, "big"), (2).to_bytes(8, "big")
    encoded = b"arena snapshot 1\n-%ba%bxyx%bb%bz" % (one, two, one, one)
    snapshot = Snapshot({"b": b"z", "a": b"xy"}, frozenset({"b"}))
    assert snapshot.hash == hashlib.sha256(encoded).hexdigest()


def test_survives_packing_pickling_and_the_disk(tmp_path):
    SNAPSHOT.write(tmp_path / "copy")
    assert Snapshot.read_back(tmp_path / "copy") == SNAPSHOT
    assert Snapshot.unpack(SNAPSHOT.pack()) == SNAPSHOT
    assert {pickle.loads(pickle.dumps(SNAPSHOT))} == {SNAPSHOT}
    with pytest.raises(FileExistsError):
        SNAPSHOT.write(tmp_path / "copy")


def test_reading_back_hides_nothing(tmp_path):
    SNAPSHOT.write(tmp_path)
    (tmp_path / ".hidden").write_bytes(b"")
    assert ".hidden" in Snapshot.read_back(tmp_path).files
    (tmp_path / "link").symlink_to("run")
    with pytest.raises(ValueError, match="link"):
        Snapshot.read_back(tmp_path)


@pytest.mark.parametrize("paths", ["../x", "/x", "a//b", "a\\b", "C:/x", "a a", "a a/b"])
def test_unpacking_checks_paths(paths):
    packed = zlib.compress(msgpack.packb([1, [[path, b"", False] for path in paths.split()]]))
    with pytest.raises(ValueError, match="damaged"):
        Snapshot.unpack(packed)


def test_unpacking_notices_damage():
    packed = SNAPSHOT.pack()
    damaged = [packed[:length] for length in range(len(packed))]
    damaged += [packed + b"x", packed[:-1] + bytes([packed[-1] ^ 1])]
    damaged += [zlib.compress(msgpack.packb(each)) for each in ([2, []], [1, [[1]]], {1: 2}, 7)]
    for each in damaged:
        with pytest.raises(ValueError, match="damaged"):
            Snapshot.unpack(each)


def test_mentions_looks_for_whole_words_in_python():
    snapshot = Snapshot({"lib/a.py": b"import numpy.linalg, mytorch", "notes.txt": b"scipy"})
    assert snapshot.mentions("numpy")
    assert not snapshot.mentions("torch")
    assert not snapshot.mentions("scipy")


def fingerprint(source, path="bot.py"):
    return code_fingerprint(Snapshot({path: source}))


def test_a_fingerprint_ignores_what_is_not_code():
    dressed = b"\xef\xbb\xbf# Ann's own\r\n\r\nif x:  # \"why\r\n  \r\n    y = '#'"
    assert fingerprint(dressed) == fingerprint(b"if x:\n    y = '#'\n")
    assert fingerprint(b"/* a\nb */\nf(); // c", "a.js") == fingerprint(b"f();\n", "a.js")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (b"y = '#a'", b"y = '#b'"),
        (b"y = '\\'#a'", b"y = '\\'#b'"),
        (b'"""a\n\n"#b"""', b'"""a\n"#b"""'),
        (b"if x:\n  a\n  b", b"if x:\n  a\nb"),
        (b"a // 2", b"a // 3"),
    ],
)
def test_a_fingerprint_sees_every_change_of_code(one, other):
    assert fingerprint(one) != fingerprint(other)


@pytest.mark.parametrize("piece", [b"(", b"'", b'"\\', b"\0\xff", b" ", b"/* ", b'"""\\'])
def test_a_fingerprint_survives_any_source(piece):
    for path in ("bot.py", "bot.js"):
        assert fingerprint(piece * 100_000, path) != fingerprint(b"x", path)
