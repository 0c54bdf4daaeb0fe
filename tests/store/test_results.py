"""Results are read a page at a time, and only the pages that have changed are read again."""

import pytest

from arena.store import matches as module
from arena.store import results as reading
from tests.store.homes import opened
from tests.store.test_scores import change

RATED = "SELECT version_id, rank, score FROM match JOIN result USING (position) WHERE rated"


def seats(results):
    return list(zip(results.players, results.ranks, results.scores, strict=True))


def stored(home):
    return home.store.database.rows(f"{RATED} AND ladder_id = 1 ORDER BY position, seat")


def copy_first(home, serial):
    first = "SELECT min(position) FROM match WHERE rated AND ladder_id = 1"
    with home.store.database.bulk_write() as sqlite:
        for table in ("match", "result"):
            sqlite.execute(
                f"CREATE TEMP TABLE one AS SELECT * FROM {table} WHERE position = ({first})"
            )
            sqlite.execute("UPDATE one SET position = ?", (serial,))
            sqlite.execute(f"INSERT INTO {table} SELECT * FROM one")
            sqlite.execute("DROP TABLE one")


@pytest.fixture
def reads(monkeypatch):
    queries, read = [], reading.read_seats
    monkeypatch.setattr(module, "_PAGE", 3)
    monkeypatch.setattr(reading, "read_seats", lambda *a, **k: queries.append(a) or read(*a, **k))
    return queries


def test_only_news_is_read_even_if_it_ends_out_of_order(path, reads):
    with opened(path) as home:
        matches, last = home.store.matches, 1 << 60
        first, pages = matches.results(1), len(reads)
        assert pages > 2 and seats(first) == stored(home)
        assert matches.results(1) is first and len(reads) == pages
        for serial in (last, last - 5, last + 1, last - 2):
            reads.clear()
            copy_first(home, serial)
            assert seats(matches.results(1)) == stored(home)
            assert 1 <= len(reads) <= 2


def test_only_news_is_read_for_repeats_and_no_answer_changes_later(path, reads, monkeypatch):
    monkeypatch.setattr(module, "can_repeat", lambda _: True)
    pages, seats_of = [], module._seats
    monkeypatch.setattr(module, "_seats", lambda *a: pages.append(a) or seats_of(*a))
    with opened(path) as home:
        matches, last = home.store.matches, 1 << 60
        first = matches.repeats(1)
        assert len(pages) > 2 and first.count == 0
        for copies, serial in enumerate((last, last + 1, last + 2, last + 3, last + 4), 1):
            pages.clear()
            copy_first(home, serial)
            assert matches.repeats(1).count == copies and len(pages) <= 2
        copy_first(home, last - 1)  # A slow block ends late.
        assert matches.repeats(1).count == 6
        assert matches.repeats(1, last).count == 2 and matches.repeats(1).count == 6
        assert first.count == 0


def test_a_disqualification_and_its_end_show_at_once(path, reads):
    with opened(path) as home:
        store, first = home.store, home.store.matches.results(1)
        version = next(x for x in store.bots.versions() if x.id == first.players[0])
        reads.clear()
        store.bots.set_disqualified(version.name, "copied")
        assert version.id not in store.matches.results(1).players
        store.bots.set_disqualified(version.name, None)
        assert seats(store.matches.results(1)) == seats(first) and not reads
        assert not len(store.matches.results(99).sizes)


@pytest.mark.parametrize("score", ["0.1 + 0.2", "-7", "1e300", "9007199254740994.0", "5e-324"])
def test_a_score_is_read_to_its_last_bit(path, score):
    change(path, f"UPDATE result SET score = {score} WHERE seat = 1")
    with opened(path) as home:
        assert seats(home.store.matches.results(1)) == stored(home)
