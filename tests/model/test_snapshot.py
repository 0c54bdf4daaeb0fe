import hashlib
import pickle
import zlib

import msgpack
import pytest

from arena.model.snapshot import Snapshot
from arena.store.snapshots import read_snapshot, write_snapshot

SNAPSHOT = Snapshot({"run": b"#!", "data/é.bin": b"\0\xff", "a.py": b""}, frozenset({"run"}))


def test_the_hash_is_the_stated_encoding():
    one, two = (1).to_bytes(8, "big"), (2).to_bytes(8, "big")
    encoded = b"arena snapshot 1\n-%ba%bxyx%bb%bz" % (one, two, one, one)
    snapshot = Snapshot({"b": b"z", "a": b"xy"}, frozenset({"b"}))
    assert snapshot.hash == hashlib.sha256(encoded).hexdigest()


def test_survives_packing_pickling_and_the_disk(tmp_path):
    write_snapshot(SNAPSHOT, tmp_path / "copy")
    assert read_snapshot(tmp_path / "copy") == SNAPSHOT
    assert Snapshot.unpack(SNAPSHOT.pack()) == SNAPSHOT
    assert {pickle.loads(pickle.dumps(SNAPSHOT))} == {SNAPSHOT}
    with pytest.raises(FileExistsError):
        write_snapshot(SNAPSHOT, tmp_path / "copy")


def test_reading_back_hides_nothing(tmp_path):
    write_snapshot(SNAPSHOT, tmp_path)
    (tmp_path / ".hidden").write_bytes(b"")
    assert ".hidden" in read_snapshot(tmp_path).files
    (tmp_path / "link").symlink_to("run")
    with pytest.raises(ValueError, match="link"):
        read_snapshot(tmp_path)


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
