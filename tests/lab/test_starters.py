import shlex
import socket
from pathlib import Path

import pytest

from arena.bots.build import Builder
from arena.bots.read import read_entry
from arena.errors import ArenaError
from arena.lab.new import SUFFIXES, TEMPLATES, choose_language, write_starter
from arena.model.progress import Reporter
from arena_protocol.games import GAME_NAMES
from arena_protocol.options import OptionError
from tests.lab.languages import need_language
from tests.lab.table import Table, flat, moves_of
from tests.table import play


@pytest.fixture(scope="module")
def enter(table, tmp_path_factory):
    """Source is built as an upload is."""
    with Builder("landlock", tmp_path_factory.mktemp("home"), Reporter()) as builder:

        def enter(path):
            snapshot = read_entry(path).snapshot
            if snapshot.start.lang:
                table.snapshots.keep(snapshot, builder.build(snapshot))
            return path

        yield enter


def starter(folder, language, game, source=None):
    need_language(language)
    path, _ = write_starter(folder / language, language, game)
    if source:
        (path / f"bot{SUFFIXES[language]}").write_text(source)
    return path


OTHER_GAME = "a game with no starter of its own"


@pytest.mark.parametrize(
    ("language", "game"),
    [(x, game) for x in SUFFIXES for game in GAME_NAMES if (TEMPLATES / x / game).is_dir()]
    + [(language, OTHER_GAME) for language in SUFFIXES],
)
@pytest.mark.long
def test_a_starter_plays_with_notes_and_repeats(table, enter, tmp_path, language, game):
    bot = table.bot(enter(starter(tmp_path, language, game)))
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
def probe(request, enter, tmp_path_factory):
    folder = tmp_path_factory.mktemp("probe")
    return enter(starter(folder, request.param, "any", PROBES[request.param]))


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

    def escapes(host):
        bot = table.bot(probe, do="escape", file=str(secret), port=server.getsockname()[1])
        return "".join(entry["text"] for entry in host.play(bot)["seats"][0]["stderr"]).strip()

    with socket.create_server(("127.0.0.1", 0)) as server:
        assert escapes(table) == "0000"
        assert secret.read_text() == "secret"
        assert escapes(Table(tmp_path, unconfined)) == "1111"


def test_a_missing_runtime_is_refused(table, tmp_path, monkeypatch):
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
        ("a.rs", None, "a", "a/bot.rs"),
        ("a", "java", "a", "a/Bot.java"),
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
    [("a.py", "js", "does not go with"), ("a", "zig", "Allowed"), ("a.zig", None, "no starter")],
)
def test_an_unclear_language_is_refused(path, language, words):
    with pytest.raises(OptionError, match=words):
        choose_language(Path(path), language)


def test_the_printed_step_checks_a_c_bot_from_its_source(bare):
    need_language("c")
    printed = bare.run("new", "my bot.c", "--game", "fund").stdout
    assert "The file to edit is my bot/bot.c" in flat(printed)
    check = shlex.split(printed.partition("Next:\n")[2].splitlines()[0], comments=True)
    checked = flat(
        bare.run(*check[1:], "--seats", 2, "--set", "years=6", "--set", "turns_per_year=1").stdout
    )
    assert "at Fund" in checked
    assert "my bot passed, and repeats exactly" in checked
