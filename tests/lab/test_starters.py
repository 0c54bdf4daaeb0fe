import shlex
import socket
import subprocess
from pathlib import Path

import msgpack
import pytest

from arena.errors import ArenaError
from arena.lab.new import SUFFIXES, choose_language, write_starter
from arena_protocol.games import GAME_NAMES
from arena_protocol.options import OptionError
from tests import needs
from tests.lab.table import Table, flat, moves_of
from tests.table import play


def make(folder):
    """Builds with the Makefile's own warnings, but quickly."""
    compiler = needs.program("cc")
    command = [needs.program("make"), "-C", folder, f"CC={compiler} -Werror", "LDFLAGS=-O0"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "-Wall -Wextra" in done.stdout


def starter(folder, language, game, source=None):
    path, _ = write_starter(folder / language, language, game)
    if source:
        (path / f"bot{SUFFIXES[language]}").write_text(source)
    if language == "c":
        make(path)
    elif language == "js":
        needs.program("node")
    return path


@pytest.mark.parametrize("game", [*GAME_NAMES, "a game with no starter of its own"])
@pytest.mark.parametrize("language", SUFFIXES)
@pytest.mark.long
def test_a_starter_plays_with_notes_and_repeats(table, tmp_path, language, game):
    bot = table.bot(starter(tmp_path, language, game))
    played = game if game in GAME_NAMES else GAME_NAMES[-1]
    short = {"years": 6} if played == "fund" else {}
    first, second = (table.play(bot, played, **short) for _ in range(2))
    assert first["seats"][0]["fault"] is None
    notes = {move["note"] for move in moves_of(first)}
    assert len(notes) > 2
    assert all(note.startswith("score" if game == played else "one of") for note in notes)
    assert [move["action"] for move in moves_of(first)] == [m["action"] for m in moves_of(second)]


# Each does what its `do` param says, and notes what came of it.
PROBES = {
    "js": """
const fs = require("fs");
const works = (attempt) => { try { attempt(); return 1; } catch { return 0; } };
require("./arena.js").run((turn) => {
  const { do: job, file, port } = turn.params;
  if (job === "echo") {
    console.log("printed");
    turn.note("é".repeat(300));
    return { view: turn.view, chance: Math.random() };
  }
  if (job === "spin") for (;;);
  if (job === "hoard") for (const kept = []; ; ) kept.push(Buffer.alloc(1 << 24, 1));
  if (job === "crash") throw new Error("on purpose");
  if (turn.id > 1) return turn.legal[0];
  const child = require("child_process").spawnSync(process.execPath, ["--version"]);
  const found = [works(() => fs.readFileSync(file)), works(() => fs.writeFileSync(file, "x"))];
  const end = (connected) => {
    console.log([...found, +!child.error, connected].join(""));
    process.exit(0);
  };
  // The outcome arrives when the event loop first runs, which is after the match.
  require("net").connect(port, "127.0.0.1", () => end(1)).on("error", () => end(0));
  return turn.legal[0];
});
""",
    "c": """
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "arena.h"

static const Value *act(Turn *turn) {
    const Value *params = mp_get(turn->start, "params"), *job = mp_get(params, "do");
    if (mp_is(job, "echo")) {
        static Value items[4], echo = {.type = MP_MAP, .count = 2, .items = items};
        items[0] = mp_text("view"), items[1] = *turn->view;
        items[2] = mp_text("chance"), items[3] = (Value){.type = MP_INT, .integer = rand()};
        printf("printed\\n");
        for (int at = 0; at < 200; at += 2) memcpy(turn->note + at, "é", 2);
        memmove(turn->note + 1, turn->note, 199);
        turn->note[0] = '-';
        return &echo;
    }
    if (mp_is(job, "spin")) for (;;) {}
    if (mp_is(job, "hoard")) for (;;) memset(malloc(1 << 24), 1, 1 << 24);
    if (mp_is(job, "crash")) { printf("on purpose\\n"); abort(); }
    const char *file = mp_get(params, "file")->text;
    struct sockaddr_in to = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    to.sin_port = htons(mp_get(params, "port")->integer);
    int child = fork();
    if (!child) _exit(0);
    int connected = !connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&to, sizeof to);
    printf("%d%d%d%d\\n", !!fopen(file, "r"), !!fopen(file, "w"), child > 0, connected);
    exit(0);
}

int main(void) { return run(act); }
""",
}


@pytest.fixture(scope="module", params=PROBES)
def probe(request, tmp_path_factory):
    return starter(tmp_path_factory.mktemp("probe"), request.param, "any", PROBES[request.param])


def test_the_clock_holds(table, probe):
    fault = table.play(table.bot(probe, do="spin"), move_ms=30, bank_ms=0)["seats"][0]["fault"]
    assert (fault["kind"], fault["move"]) == ("timeout", 0) and "30 ms a move" in fault["message"]


def test_the_memory_limit_holds_and_a_crash_shows_its_words(table, probe):
    seats = [table.bot(probe, do="hoard"), table.bot(probe, do="crash"), table.random]
    record = play(table.sandbox, seats, rounds=1, memory_mb=100)
    hoard, crash, _ = (seat["fault"] for seat in record["seats"])
    assert hoard["kind"] == "memory" and "the limit is 100 MB" in hoard["message"]
    assert crash["kind"] == "crash" and "on purpose" in crash["message"]
    movers = [move["seat"] for move in record["rounds"][0]["moves"]]
    assert (hoard["move"], crash["move"]) == (0, movers.index(1))


def test_it_cannot_read_write_fork_or_connect(table, unconfined, probe, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("secret")

    def escapes(table):
        bot = table.bot(probe, do="escape", file=str(secret), port=server.getsockname()[1])
        return "".join(entry["text"] for entry in table.play(bot)["seats"][0]["stderr"]).strip()

    with socket.create_server(("127.0.0.1", 0)) as server:
        assert escapes(table) == "0000"
        assert secret.read_text() == "secret"
        assert escapes(Table(tmp_path, unconfined)) == "1111"


def test_its_msgpack_carries_every_type_and_it_uses_the_seed(table, probe):
    powers = [2**bits for bits in (5, 7, 8, 15, 16, 31, 32, 52)]
    edges = [edge for power in powers for edge in (power - 1, power, -power, -power - 1)]
    view = {
        "plain": [None, True, False, 0, 0.1, -1e300, *edges],
        "texts": ["é" * size for size in (0, 15, 16, 128, 40_000)],
        "lists": [[1] * size for size in (0, 15, 16, 66_000)],
        "maps": [{str(key): [key] for key in range(size)} for size in (0, 15, 16)],
    }
    program = table.bot(probe).program

    def echo(seed, view):
        messages = [
            {"type": "start", "params": {"do": "echo"}, "seed": seed},
            {"type": "from a later version"},
            {"type": "act", "id": 7, "view": view, "events": [], "legal": [], "bank_ms": 0},
            {"type": "end"},
        ]
        sent = b"".join(map(msgpack.packb, messages))
        done = subprocess.run(program.locate(), cwd=probe, input=sent, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"printed\n")
        unpacker = msgpack.Unpacker()
        unpacker.feed(done.stdout)
        ready, answer = unpacker
        assert (ready["type"], answer["id"]) == ("ready", 7)
        assert repr(answer["action"]["view"]) == repr(view)  # Unlike ==, it tells True from 1.
        assert answer["note"].endswith("é" * 90)
        return answer["action"]["chance"]

    assert echo(2**32 - 1, view) != echo(5, {})


def test_a_missing_runtime_or_build_is_refused(table, tmp_path, monkeypatch):
    with pytest.raises(ArenaError, match=r"\./bot, which is not among.*already built"):
        table.bot(write_starter(tmp_path / "c", "c", "startups")[0])
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ArenaError, match="needs node, which is not installed"):
        table.bot(write_starter(tmp_path / "js", "js", "startups")[0])


@pytest.mark.parametrize(
    ("given", "language", "bot", "own"),
    [
        ("deep/a.py", None, "deep/a.py", "deep/a.py"),
        ("a", None, "a", "a/bot.py"),
        ("v1.2", None, "v1.2", "v1.2/bot.py"),
        ("a.js", None, "a", "a/bot.js"),
        ("a", "C", "a", "a/bot.c"),
    ],
)
def test_the_path_decides_the_layout_and_nothing_is_overwritten(
    tmp_path, given, language, bot, own
):
    language = choose_language(tmp_path / given, language)
    path, files = write_starter(tmp_path / given, language, "startups")
    assert path == tmp_path / bot
    for file in files:
        file.unlink()
    (tmp_path / own).write_text("mine")
    with pytest.raises(ArenaError, match="already exists"):
        write_starter(tmp_path / given, language, "startups")
    assert [file.read_text() for file in tmp_path.rglob("*") if file.is_file()] == ["mine"]


@pytest.mark.parametrize(
    ("path", "language", "words"),
    [("a.py", "js", "does not go with"), ("a", "rust", "Allowed"), ("a.rs", None, "no starter")],
)
def test_an_unclear_language_is_refused(path, language, words):
    with pytest.raises(OptionError, match=words):
        choose_language(Path(path), language)


def test_the_printed_steps_build_and_check_a_c_bot(bare):
    needs.program("cc"), needs.program("make")
    printed = bare.run("new", "my bot.c", "--game", "fund").stdout
    lines = printed.partition("Next:\n")[2].splitlines()
    build, check, *_ = (shlex.split(line, comments=True) for line in lines)
    done = subprocess.run([*build, "LDFLAGS=-O0"], cwd=bare.folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    checked = flat(
        bare.run(*check[1:], "--seats", 2, "--set", "years=6", "--set", "turns_per_year=1").stdout
    )
    assert "at Fund" in checked
    assert "my bot passed, and repeats exactly" in checked
