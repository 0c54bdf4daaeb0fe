import gzip
import json
import signal
import tracemalloc
from hashlib import sha256

import numpy as np
import psutil
import pytest

from arena import ArenaError, BotRejected, HostError, InvalidInput, NotFound
from arena.errors import UsageError
from arena.lab import export as exporting
from arena.lab import job_pool
from arena.lab.export.rows import Npz
from arena.model.progress import Reporter
from tests.command import wait_until
from tests.lab.learning import FAILS_LATER, SPY, moves_of, spied
from tests.plugged import plug_in

KEYS = ["match", "round", "move", "seat", "bot", "view", "legal", "action", "rank", "score"]
QUICK = {"fast": True, "rounds": 1, "workers": 1}


@pytest.fixture
def played(played, monkeypatch):
    """Only its first 6 matches, each a batch of its own."""
    keep_only(played, 6)
    monkeypatch.setattr(exporting, "_MATCHES_AT_ONCE", 1)
    return played


def keep_only(arena, count):
    first = "SELECT position FROM match ORDER BY position LIMIT ?"
    arena.sql(f"DELETE FROM match WHERE position NOT IN ({first})", count)


def read(file):
    with (gzip.open if str(file).endswith(".gz") else open)(file, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def digest(data):
    return sha256(data).hexdigest()[:12]


def files_in(folder):
    return {path.name for path in folder.iterdir()} - {".arena"}


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("startups", {"rounds": 1}),
        pytest.param(
            "fund", {"preset": "pro", "years": 6, "turns_per_year": 1}, marks=pytest.mark.long
        ),
    ],
)
def test_a_row_is_what_a_sandboxed_bot_was_sent_and_computed(api, arena, game, options):
    spy = arena.write("spy.py", SPY)
    record = api.match(spy, spy, spy, game=game, options=options)
    notes = spied(record)
    for name in ("a.jsonl", "a.jsonl.gz", "a.npz"):
        assert api.export(name).rows == len(notes)
    rows, arrays = read("a.jsonl"), np.load("a.npz")
    assert read("a.jsonl.gz") == rows
    for row, note in zip(rows, notes, strict=True):
        move = record["rounds"][row["round"]]["moves"][row["move"]]
        assert list(row) == KEYS
        assert digest(json.dumps([row["view"], row["legal"]]).encode()) == note["sent"]
        assert (row["seat"], row["action"]) == (move["seat"], move["action"])
        assert (row["match"], row["bot"]) == (record["id"], "spy")
        assert row["rank"] == record["seats"][row["seat"]]["rank"]
        assert row["score"] == sum(each["scores"][row["seat"]] for each in record["rounds"])
    pairs = zip(arrays["observation"], arrays["action_mask"], strict=True)
    assert [digest(a.tobytes() + b.tobytes()) for a, b in pairs] == [n["numbers"] for n in notes]
    assert arrays["action"].tolist() == [note["action"] for note in notes]
    for key in ("match", "round", "move", "seat", "bot", "rank", "score"):
        assert arrays[key].tolist() == [row[key] for row in rows]


def test_a_stand_ins_moves_are_left_out(api, arena):
    record = api.match(arena.write("weak.py", FAILS_LATER), "miser", "random", rounds=1)
    stand_ins = sum(move.get("stand_in", False) for move in moves_of(record))
    printed = arena.run("export", "a.jsonl").stdout
    assert f"Left out: {stand_ins} moves by stand-ins." in printed
    rows = read("a.jsonl")
    assert len(rows) == len(moves_of(record)) - stand_ins
    assert [row["rank"] for row in rows if row["bot"] == "weak"] == [3, 3, 3]


@pytest.mark.long
def test_a_composed_offer_is_in_the_jsonl_and_counted_as_missing_from_the_npz(api, arena):
    giver = """
        from arena_protocol import run
        from arena_protocol.games.fund import bundle, offer

        def act(turn):
            if turn.view["phase"] == "office" and turn.view["year"] == 1:
                return offer(1, bundle(3), bundle())
            return turn.legal[0]

        run(act)
    """
    api.match(
        arena.write("giver.py", giver),
        "venture",
        game="fund",
        options={"preset": "pro", "years": 6},
    )
    lines, arrays = api.export("a.jsonl"), api.export("a.npz")
    assert sum(row["action"] not in row["legal"] for row in read("a.jsonl")) == 4  # One a turn.
    assert (lines.unencoded_moves, arrays.unencoded_moves, lines.rows - arrays.rows) == (0, 4, 4)


@pytest.mark.long
def test_filters_choose_the_matches_and_the_seats(api, played):
    api.submit("sample:collector", name="miser", replace=True, no_check=True)
    casual = api.match("miser", "random", "random", rounds=1)["id"]
    rated = {match.id for match in api.matches(bot="miser", tournament=1)}

    def exported(**flags):
        api.export("a.jsonl", overwrite=True, workers=1, **flags)
        rows = read("a.jsonl")
        return {row["match"] for row in rows}, {row["bot"] for row in rows}

    assert exported(bot="MISER") == (rated | {casual}, {"miser"})
    assert exported(bot="miser", tournament=1) == exported(bot="miser@1") == (rated, {"miser"})
    assert exported(seats=3) == ({casual}, {"miser", "random"})
    with pytest.raises(NotFound, match=r"None of these matches has 5 seats. They have 3, 4"):
        exported(seats=5)
    with pytest.raises(NotFound, match="no such match"):
        exported(game="fund")


def test_an_npz_of_several_encodings_is_refused_with_the_flags_that_choose(api, played):
    api.match("miser", "random", "random", rounds=1)
    with pytest.raises(InvalidInput) as refusal:
        api.export("a.npz")
    assert str(refusal.value).splitlines()[-2:] == [
        "  --game startups --seats 3  (1 match)",
        "  --game startups --seats 4  (6 matches)",
    ]
    assert files_in(played.folder) == set()
    assert api.export("a.npz", game="startups", seats=3).matches == 1
    assert api.export("a.jsonl").matches == 7


@pytest.mark.long
def test_a_game_without_an_encoding_has_only_jsonl(api, arena, monkeypatch):
    plug_in(monkeypatch)
    api.match("random", "random", game="highcard")
    with pytest.raises(InvalidInput, match=r"no encoding.*Export to .jsonl"):
        api.export("a.npz")
    assert api.export("a.jsonl").matches == 1


@pytest.mark.long
def test_a_public_export_has_aliases_and_no_refused_upload(api, arena):
    api.submit(arena.write("ann_lee.py", SPY), no_check=True, params={"secret": "sauce"})
    arena.sql("UPDATE bot SET alias = 'Brave Otter' WHERE name = 'ann_lee'")
    api.match("ann_lee", "miser", "random", rounds=1)
    with pytest.raises(BotRejected):
        api.submit(arena.write("ben_roy.py", FAILS_LATER), rounds=1)
    api.export("all.jsonl")
    api.export("public.jsonl", public=True)
    assert {"ann_lee", "ben_roy"} < {row["bot"] for row in read("all.jsonl")}
    assert {row["bot"] for row in read("public.jsonl")} == {"Brave Otter", "miser", "random"}
    text = (arena.folder / "all.jsonl").read_text()
    assert not any(word in text for word in ("sauce", "numbers", "no more ideas"))


def test_a_damaged_match_is_named_and_left_out(api, played):
    first, heard = api.matches()[0].id, []
    played.sql(
        "UPDATE record SET packed = x'01' WHERE position = (SELECT min(position) FROM match)"
    )
    result = api.export("a.npz", workers=1, progress=heard.append)
    assert (result.matches, result.damaged_matches) == (5, 1)
    assert f"Warning: Match {first} is left out: its stored form is damaged" in str(heard[0])
    assert (6, 6) in [(each.done, each.total) for each in heard]
    played.sql("DELETE FROM record")
    with pytest.raises(InvalidInput, match="no match could be replayed"):
        api.export("b.npz")
    assert files_in(played.folder) == {"a.npz"}


@pytest.mark.long
def test_several_processes_write_the_same_rows(api, played, monkeypatch):
    name = "a.npz"
    monkeypatch.setattr(exporting, "_MATCHES_FOR_A_PROCESS", 1)
    assert api.export(name, workers=1).rows == api.export(f"2{name}", workers=2).rows
    assert (played.folder / name).read_bytes() == (played.folder / f"2{name}").read_bytes()


@pytest.mark.parametrize("name", ["a.jsonl", "a.npz"])
@pytest.mark.long
def test_memory_does_not_grow_with_the_matches(api, played, name):
    def peak(**flags):
        tracemalloc.start()
        try:
            rows = api.export(name, overwrite=True, workers=1, **flags).rows
            return rows, tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    api.export(name, workers=1)  # The imports.
    rows, most = peak()
    keep_only(played, 2)
    fewer_rows, less = peak()
    assert rows > 2.5 * fewer_rows and most < 1.3 * less


@pytest.mark.long
def test_fresh_matches_follow_from_the_seed_and_need_no_home(api, bare):
    words = "export --play miser random a.jsonl --matches 5 --seats 3 --fast --rounds 1 --seed s"
    assert bare.run(*words.split(), "--workers", 2).stdout.endswith("from 5 matches. Seed: s\n")
    api.export(
        "b.jsonl", play=["miser", "random"], bot="miser", matches=5, seats=3, seed="s", **QUICK
    )
    rows = read("a.jsonl")
    assert read("b.jsonl") == [row for row in rows if row["bot"] == "miser"]
    assert not bare.home.exists()
    last = [row for row in rows if row["match"] == rows[-1]["match"]]
    table = {row["seat"]: row["bot"] for row in last}
    again = api.match(*map(table.get, range(3)), rounds=1, seed="s/4")
    assert [move["action"] for move in moves_of(again)] == [row["action"] for row in last]


@pytest.mark.long
def test_a_fault_in_fresh_matches_is_told_once(api, bare):
    weak, heard = bare.write("weak.py", FAILS_LATER), []
    result = api.export("a.npz", play=weak, matches=2, progress=heard.append, **QUICK)
    (warning,) = (each.message for each in heard if each.done is None)
    assert "weak had a crash at move" in warning and "no more ideas" in warning
    assert result.rows == 2 * 4 * 3
    broken = bare.write("broken.py", "import no_such_package")
    with pytest.raises(BotRejected, match="no_such_package"):
        api.export("b.npz", play=broken)
    assert files_in(bare.folder) == {"weak.py", "broken.py", "a.npz"}


def test_a_file_is_replaced_only_on_request_and_only_by_a_whole_one(api, played):
    file = played.write("a.npz", "a year of work")
    with pytest.raises(InvalidInput, match="--overwrite"):
        api.export("a.npz")

    def stop(progress):
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        api.export(file, overwrite=True, workers=1, progress=stop)
    assert file.read_text() == "a year of work" and files_in(played.folder) == {"a.npz"}

    with pytest.raises(InvalidInput, match="was made during this export") as refusal:
        api.export("b.jsonl", bot="miser", progress=lambda _: played.write("b.jsonl", "mine"))
    assert (played.folder / "b.jsonl").read_text() == "mine"
    assert read(str(refusal.value).split()[-1].rstrip("."))


@pytest.mark.long
def test_a_lost_worker_is_the_machines_failure(api, played, monkeypatch):
    monkeypatch.setattr(job_pool, "_AHEAD", 1)  # So that work is left after the first answer.
    monkeypatch.setattr(exporting, "_MATCHES_FOR_A_PROCESS", 1)
    before = set(psutil.Process().children())

    def kill_workers(_):
        for worker in set(psutil.Process().children()) - before:
            worker.kill()

    with pytest.raises(HostError, match="A worker died with status -9"):
        api.export("a.jsonl", workers=2, progress=kill_workers)
    assert files_in(played.folder) == set() and set(psutil.Process().children()) == before


@pytest.mark.long
def test_a_stopped_export_leaves_no_file_and_no_process(bare):
    words = "export a.jsonl --play sample:random --fast --rounds 1 --matches 100000 --workers 2"
    with bare.start(*words.split()) as process:
        wait_until(lambda: any(file.stat().st_size for file in bare.folder.glob("*.part")))
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 143 and files_in(bare.folder) == set()
    wait_until(
        lambda: not any(each.is_running() and each.status() != "zombie" for each in children)
    )


@pytest.mark.parametrize(
    ("file", "given", "kind", "said"),
    [
        ("a.csv", {}, UsageError, "must end in .jsonl, .jsonl.gz or .npz"),
        (".arena", {}, InvalidInput, "is a folder"),
        ("a.npz", {}, NotFound, "no such match"),
        ("a.npz", {"ladder": 7}, NotFound, "There is no ladder 7"),
        ("a.npz", {"bot": "mizer"}, NotFound, "Did you mean miser"),
        ("a.npz", {"fast": True, "matches": 5}, UsageError, "add --play"),
        ("a.npz", {"play": "miser", "tournament": 1}, UsageError, "Leave out --tournament"),
        ("a.npz", {"play": "miser", "seats": 9}, UsageError, "3 to 7 seats"),
        ("a.npz", {"play": "miser", "bot": "random"}, UsageError, "none of the bots that play"),
        (".arena/arena.db/a.npz", {"play": "miser"}, InvalidInput, "cannot be written"),
    ],
)
@pytest.mark.long
def test_a_mistake_is_named(api, arena, file, given, kind, said):
    with pytest.raises(ArenaError, match=said) as refusal:
        api.export(file, **given)
    assert type(refusal.value) is kind and files_in(arena.folder) == set()


def test_an_npz_keeps_texts_whole_whatever_their_lengths(tmp_path):
    with Npz(tmp_path) as npz, (tmp_path / "a.npz").open("wb") as file:
        for names in (["ann"], ["a longer name", "围棋"], ["b"]):
            npz.add({"bot": np.array(names)})
        npz.write(file, 4, Reporter())
    with np.load(tmp_path / "a.npz") as arrays:
        assert arrays["bot"].tolist() == ["ann", "a longer name", "围棋", "b"]
