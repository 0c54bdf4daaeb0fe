"""Source through the commands: submit, compare, import, a tournament and the live contest."""

import os
import platform
import shutil
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

from arena import Arena, BotRejected, HostError
from arena.bots.build import AT_ONCE
from arena.errors import Unfit
from arena.play.block import play_block
from arena.store.home import Home
from tests import needs
from tests.bots.compiled import BOT_C, PLAY_C, need, wrap_gcc
from tests.bots.uploads import BOT, make_folder, make_zip
from tests.command import wait_until
from tests.live.web.serving import Server, invite, settings
from tests.table import block, log_of

SAYS_BUILD = PLAY_C + "int main(void) { fputs(BUILD, stderr); return play(); }"


@pytest.fixture
def api(arena):
    arena.write("arena.toml", "[options]\nrounds = 1")
    with Arena(arena.home) as api:
        yield api


@pytest.fixture
def use_gcc(arena, monkeypatch):
    needs.program("/usr/bin/gcc")
    arena.env["PATH"] = f"{arena.folder}/bin:{os.environ['PATH']}"
    monkeypatch.setenv("PATH", arena.env["PATH"])
    return lambda *arguments, **options: wrap_gcc(arena.folder, *arguments, **options)


def contender(arena, name):
    with closing(Home(arena.home)) as home:
        return home.contender(home.store.bots.resolve(name))


def test_submitting_one_file_makes_its_source_a_version(arena, api):
    need("cpp")
    arena.write("bot.cpp", BOT_C)
    said = arena.run("submit", "bot.cpp").stdout
    assert "It was built with gcc" in said and "Enrolled bot@1." in said
    arena.write("bot.cpp", BOT_C + "// bolder\n")
    assert "+// bolder" in api.diff("bot", str(arena.folder / "bot.cpp")).text
    api.checkout("bot@1", arena.folder / "out")
    assert os.listdir(arena.folder / "out") == ["bot.cpp"]
    arena.write("bot.cpp", "int main() {\n  oops;\n}")
    assert "bot.cpp:2:3: error" in arena.refused("submit", "bot.cpp")


@pytest.mark.long
def test_check_match_and_compare_build_a_path_once(arena, api):
    need("c")
    make_zip(arena.folder / "new.zip", {"src/a.c": BOT_C})
    assert api.check(arena.folder / "new.zip").passed
    assert arena.run("match", *["new.zip"] * 3).stderr.count("Building new.") == 1
    compared = arena.run("compare", "new.zip", "random", "--matches", 8, "--json")
    assert compared.stderr.count("Building new.") == 1


@pytest.mark.long
def test_a_version_keeps_its_program_through_a_compiler_upgrade(arena, api, use_gcc):
    path = arena.write("shark.c", SAYS_BUILD)
    use_gcc("1.0", 'exec {gcc} -DBUILD=\\"first\\" "$@"')
    api.submit(path)

    def interrupt(progress):
        if progress.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.tournament("shark", "random", "miser", repeats=6, workers=1, progress=interrupt)
    before = arena.stored_matches()
    use_gcc("2.0", 'exec {gcc} -DBUILD=\\"second\\" "$@"')
    said = []
    for command in (api.submit, api.check):
        command(path, progress=lambda each: said.append(each.message))
    assert "It was built with gcc 1.0." in said and "Building" not in " ".join(said)
    api.tournament(resume=True, workers=1)
    with closing(Home(arena.home)) as home:
        matches = home.store.matches
        records = [matches.record(matches.find(id)) for (id,) in arena.sql("SELECT id FROM match")]
    seats = [seat for record in records for seat in record["seats"] if seat["bot"] == "shark"]
    assert len(seats) > before and set(map(log_of, seats)) == {"first"}


def test_a_lost_or_foreign_program_is_the_hosts_and_submitting_mends_it(arena, api, sandbox):
    need("c")
    api.submit(path := arena.write("shark.c", BOT_C), no_check=True)
    bot = contender(arena, "shark")
    foreign = replace(bot, program=replace(bot.program, needs="s390x"))
    with pytest.raises(Unfit, match=f"built for s390x, and this machine has {platform.machine()}"):
        play_block(sandbox, block([foreign] * 3, rounds=1))
    with open(f"{bot.program.built}/bot", "ab") as program:
        program.write(b"altered")
    with pytest.raises(Unfit, match="was altered"):
        play_block(sandbox, block([bot] * 3, rounds=1))
    with pytest.raises(HostError, match="The compiled program of shark@1"):
        contender(arena, "shark")
    api.submit(path, no_check=True)
    assert contender(arena, "shark").program == bot.program


@pytest.mark.long
def test_a_program_for_a_newer_java_is_not_played(arena, api, sandbox):
    need("java")
    text = "class A { public static void main(String[] a) {} }"
    api.submit(arena.write("A.java", text), no_check=True)
    bot = contender(arena, "A")
    assert play_block(sandbox, replace(block([bot] * 3, rounds=1), dry=True)) == []
    newer = replace(bot, program=replace(bot.program, needs="Java 99"))
    with pytest.raises(Unfit, match=f"Java 99, and this machine has {bot.program.needs}"):
        play_block(sandbox, block([newer] * 3, rounds=1))


def test_an_import_says_whose_error_it_is_and_waits_for_no_build(arena, api, use_gcc):
    use_gcc()
    (arena.folder / "bin" / "rustc").symlink_to(shutil.which("false"))
    uploads = {
        "ann/slow.c": BOT_C,
        "bob/a.c": f"// Bob's own work\n{BOT_C}",
        "cy.c": "int main(void) { oops; }",
        "dee.rs": "fn main() {}",
        "eve.py": BOT,
    }
    folder = make_folder(arena.folder / "uploads", uploads)

    def open_the_gate_once_the_others_are_done(progress):
        if progress.message.startswith("4 of 5 entries"):
            (arena.folder / "gate").touch()

    imported = api.import_(folder, workers=1, progress=open_the_gate_once_the_others_are_done)
    rows = {row.bot: row for row in imported.entries}
    assert [row.status for row in rows.values()] == ["new", "new", "refused", "untried", "new"]
    assert "cy.c:1:18: error" in rows["cy"].reason and "cannot build Rust" in rows["dee"].reason
    assert ("code", ["ann", "bob"]) in [(lead.kind, lead.bots) for lead in imported.leads]
    shutil.rmtree(contender(arena, "ann").program.built)
    listing = " ".join(arena.run("import", "uploads", status=1).stdout.split())
    assert "It does not build with gcc 1.0: (cy.c:1:18: error" in listing
    assert contender(arena, "ann").program.built


@pytest.mark.long
def test_slow_builds_hold_up_no_other_live_upload(arena, use_gcc):
    use_gcc()
    arena.write("arena.toml", settings())
    slow = [f"slow{number}" for number in range(AT_ONCE + 1)]
    tokens = invite(arena, *slow, "ann", "bob")
    with Server(arena) as server:
        callers = {name: server.caller(token) for name, token in tokens.items()}

        def send(names):
            return {name: callers[name].send(BOT_C, "slow.c").json["id"] for name in names}

        sent = send(slow[: AT_ONCE - 1])
        refused = callers["ann"].upload("int main(void) { <b>oops; }", "ann.c")
        assert refused["status"] == "refused" and "ann.c:1:18: error" in refused["reason"]
        sent |= send(slow[AT_ONCE - 1 :])
        assert callers["bob"].upload()["status"] == "new"
        for name, id in sent.items():
            assert callers[name].get(f"/api/submissions/{id}").json["status"] == "waiting"
        (arena.folder / "gate").touch()
        assert {callers[name].verdict(id)["status"] for name, id in sent.items()} == {"new"}


def test_ctrl_c_ends_a_build_and_leaves_nothing(arena, use_gcc):
    use_gcc()
    (temporary := arena.folder / "tmp").mkdir()
    arena.env["TMPDIR"] = str(temporary)
    with arena.start("submit", arena.write("slow.c", BOT_C), "--no-check") as process:
        wait_until(lambda: any(temporary.glob("arena-build-*/source/slow.c")))
        process.send_signal(2)
        assert process.wait(60) == 130
    assert not any(temporary.iterdir())


@pytest.mark.parametrize(
    ("flags", "patch", "cause"),
    [
        ([], (b"\x3e\0\1\0\0\0", b"\xf3\0\1\0\0\0"), "was built for RISC-V"),
        (["-Wl,-dynamic-linker,/lib/ld-musl-none.so.1"], (b"", b""), r"another C library \(musl"),
        ([], (b"GLIBC_2.2.5\0", b"GLIBC_9.9.9\0"), r"a newer C or C\+\+ library.*GLIBC_9\.9\.9"),
    ],
    ids=["processor", "musl", "glibc"],
)
def test_a_binary_for_another_machine_is_named_as_such(arena, api, flags, patch, cause):
    need("c")
    if platform.machine() != "x86_64":
        pytest.skip("the bytes that it changes are those of x86_64")
    folder = make_folder(arena.folder / "shark", {"a.c": BOT_C, "bot.toml": 'run = "./bot"'})
    subprocess.run(["gcc", "a.c", "-o", "bot", *flags], cwd=folder, check=True)
    (folder / "bot").write_bytes((folder / "bot").read_bytes().replace(*patch, 1))
    with pytest.raises(BotRejected, match=f"{cause}.*Send the source"):
        api.submit(folder)


@pytest.mark.long
def test_the_doctor_tries_each_compiler(api, use_gcc):
    need("cpp")
    need("java")
    use_gcc(then="echo cannot find -lc; exit 1")
    report = api.doctor()
    assert {"cpp", "java"} <= report.compilers.keys() and "c" not in report.compilers
    assert any("cannot build C: " in each and "find -lc" in each for each in report.problems)
    assert report.holds["build_read"] and report.holds["build_outlive"]
