import pytest

from arena.bots.samples import create_home
from arena.errors import HostError
from tests.store.homes import contents, enrol, leave_in_wal, names, opened


@pytest.mark.parametrize("use", [names, lambda home: enrol(home, "new")], ids=["read", "write"])
@pytest.mark.parametrize("damage", ["header", "empty", "cut", "pages"])
def test_a_damaged_database_is_named_and_left_alone(path, damage, use):
    data = (path / "arena.db").read_bytes()
    (path / "arena.db").write_bytes(
        {
            "header": b"junk" + data[4:],
            "empty": b"",
            "cut": data[:5000],
            "pages": data[:8192] + b"\xff" * (len(data) - 8192),
        }[damage]
    )
    before = contents(path)
    with pytest.raises(HostError, match=r"arena\.db is damaged .* Restore"), opened(path) as home:
        use(home)
    assert contents(path) == before


@pytest.mark.parametrize("shm", [True, False])
def test_the_wal_file_of_an_emptied_database_is_kept(path, shm):
    leave_in_wal(path, "UPDATE bot SET alias = name", shm=shm)
    (path / "arena.db").write_bytes(b"")
    before = contents(path)
    with pytest.raises(HostError, match="is damaged"):
        opened(path)
    assert contents(path) == before


def test_a_new_database_is_not_paired_with_an_old_wal_file(path):
    leave_in_wal(path, "UPDATE bot SET alias = name")
    (path / "arena.db").unlink()
    with pytest.raises(HostError, match=r"has lost its arena\.db"):
        create_home(path)


@pytest.mark.parametrize(
    "cut",
    [
        *(lambda wal, size=size: wal[:size] for size in (0, 32, 5000)),
        lambda wal: b"junk" + wal[4:],
        lambda wal: bytes(len(wal)),
    ],
)
def test_a_commit_that_a_crash_cut_short_is_ignored(path, cut):
    leave_in_wal(path, "UPDATE bot SET alias = 'Late' WHERE name = 'miser'")
    wal = path / "arena.db-wal"
    wal.write_bytes(cut(wal.read_bytes()))
    with opened(path) as home:
        assert home.store.bots.resolve("miser").alias is None
        assert enrol(home, "new").number == 1
