"""Which file of a compiled language starts, and what is refused, before any compiler runs."""

import io
import struct
import zipfile

import pytest

from arena.bots.project import Project
from arena.bots.read import read_entry
from arena.bots.start import chosen_entry
from arena.errors import BotRejected
from arena.live import client
from arena.model.snapshot import MAX_FILES
from tests.bots.uploads import BOT, make_folder

C = 'int main(void) { puts("ready"); }'
RUST = 'fn main() { print!("ready") }'
GO = 'package main\nfunc main() { print("ready") }'
JAVA = 'public class %s { public static void main(String[] a) { say("ready"); } }'
CARGO = '[package]\nname = "shark"\nedition = "2021"\n'
CMAKE = {"build/CMakeCache.txt": "", "build/CMakeFiles/3/CompilerIdC/id.c": C}
MAC = struct.pack("<IiiIIIII", 0xFEEDFACF, 0x0100000C, 0, 2, 0, 0, 0, 0)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"shark.c": C, "util.c": "// int main(void);"}, ("c", "shark.c", "")),
        ({"shark.c": C, "search.cpp": ""}, ("cpp", "shark.c", "")),
        ({"src/a.cc": C, "tests/a.cc": C, "test_b.cc": C, "Makefile": ""}, ("cpp", "src/a.cc", "")),
        ({"a.c": C, "map.c": f"#ifdef DEMO\n{C}\n#endif"}, ("c", "a.c", "")),
        ({"a.c": C, "plot.py": "print(1)", "opponents/x.py": BOT} | CMAKE, ("c", "a.c", "")),
        ({"report.pdf": "", "code/src/a.cpp": C}, ("cpp", "code/src/a.cpp", "code")),
        ({"Cargo.toml": CARGO, "src/main.rs": RUST, "build.rs": RUST}, ("rust", "src/main.rs", "")),
        (
            {"go.mod": "module x", "cmd/bot/main.go": GO, "cmd/train/main.go": GO},
            ("go", "cmd/bot/main.go", ""),
        ),
        ({"A.java": JAVA % "A", "ATest.java": JAVA % "ATest"}, ("java", "A.java", "")),
        ({"bot.py": BOT, "a.rs": RUST, "bot.toml": 'lang = "rust"'}, ("rust", "a.rs", "")),
        ({"a.c": "int w[] = {" + "1," * 2**21 + "};\n" + C, "b.c": ""}, ("c", "a.c", "")),
        ({"a.c": C, "bot.toml": 'lang = "C++"'}, ("cpp", "a.c", "")),
        ({"a.c": C, "b.c": C, "bot.toml": 'script = "b.c"'}, ("c", "b.c", "")),
    ],
)
def test_a_project_starts_where_its_author_expects(send, files, expected):
    start = send(files).snapshot.start
    assert (start.lang, start.main, start.startup.cwd) == expected


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"bot": b"\x7fELF", "bot.c": C, "bot.toml": 'run = "./bot"'}, "./bot"),
        ({"build/bot": "", "a.c": C, "bot.toml": 'run = "build/bot"'} | CMAKE, "build/bot"),
        ({"Bot.java": JAVA % "Bot", "bot.toml": 'run = "java Bot.java"'}, "java Bot.java"),
        ({"shark.py": BOT, "main.c": C}, "python shark.py"),
        ({"shark.py": "exec(packed)", "speed.c": "int main() {}"}, "python shark.py"),
        ({"shark.py": "exec(packed)", "a.c": C, "bot.toml": 'lang = "python"'}, "python shark.py"),
        ({"shark.py": BOT, "build/fast.so": ""} | CMAKE, "python shark.py"),
    ],
)
def test_what_needed_no_build_is_stored_whole_and_not_built(send, files, command):
    snapshot = send(files).snapshot
    assert " ".join(snapshot.start.command) == command and not snapshot.start.lang
    assert snapshot.files.keys() == files.keys()


def test_a_program_that_was_passed_over_is_named(send):
    for files in ({"bot.c": C, "train.c": C}, {"shark.py": BOT, "train.c": C}):
        (warning,) = send(files).warnings
        assert "train.c could be the bot too" in warning


def test_a_chosen_main_is_part_of_the_version(send):
    first, second = (send({"a.c": C, "b.c": C}, entry=name).snapshot for name in ("a.c", "b.c"))
    assert first.hash != second.hash and chosen_entry(second) == second.start.main == "b.c"


def test_the_authors_own_build_is_left_out(send):
    files = {"Cargo.toml": CARGO, "src/main.rs": RUST}
    entry = send(files | {"target/CACHEDIR.TAG": "", "target/debug/shark": "1"})
    assert entry.snapshot.files.keys() == files.keys() and entry.skipped == ["target"]


def test_beside_python_tools_it_is_left_out_once_it_does_not_fit(tmp_path, monkeypatch):
    monkeypatch.setattr("arena.bots.tree.MAX_FILES", MAX_FILES // 1000)
    files = {"Cargo.toml": CARGO, "src/main.rs": RUST, "plot.py": ""}
    bulk = {f"target/{name}": "" for name in ("CACHEDIR.TAG", *"abcdef")}
    assert read_entry(make_folder(tmp_path, files | bulk)).snapshot.files.keys() == files.keys()


def test_only_the_programs_own_files_are_compiled(send):
    files = {"a.cpp": f'#include "unity.cpp"\n{C}', "unity.cpp": "", "util.cpp": "", "lib/mp.c": ""}
    others = {"tests/check.cpp": '#include "../util.cpp"', "tool/x.cpp": C, "tool/util.cpp": ""}
    snapshot = send(files | others | {"bot.toml": 'script = "a.cpp"'}).snapshot
    words = Project(snapshot.files).recipe(snapshot.start).words
    assert (words["sources"], words["library"]) == (["a.cpp", "util.cpp"], ["lib/mp.c"])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.c": C, "b.rs": RUST}, "more than one possible entry point: a.c, b.rs"),
        ({"a.c": "", "b.c": ""}, "no source file has a main function"),
        ({"a.c": C, "bot.toml": 'lang = "go"'}, "no Go file has a main function"),
        ({"a.c": C, "bot.toml": 'lang = "go"\nscript = "a.c"'}, 'lang = "go", which a.c is not'),
        ({"a.c": C, "bot.toml": 'lang = "cobol"'}, "lang must be c, cpp, rust, go, java or python"),
        ({"a.c": C, "bot.toml": 'lang = "c"\nrun = "./a"'}, "both lang and run"),
        ({"a.c": C, "@flags.c": ""}, "would take @flags.c for flags"),
        ({"a.c": C, "-fplugin=x.c": ""}, "would take -fplugin=x.c for flags"),
        (
            {"Cargo.toml": CARGO + '[dependencies]\nrand = "0.8"', "src/main.rs": RUST},
            "Cargo.toml needs rand. The arena downloads no packages",
        ),
        (
            {"Cargo.toml": CARGO + '[dependencies.macros]\npath = "macros"', "src/main.rs": RUST},
            "Cargo.toml needs macros",
        ),
        (
            {
                "go.mod": "module x\nrequire (\n\texample.org/mp/v5 v5.4.1 // indirect\n)\n",
                "main.go": GO + '\nimport (\n\t"fmt"\n\tm "example.org/mp/v5/codes"\n)',
            },
            "go.mod needs example.org/mp/v5. The arena downloads no packages",
        ),
        ({"main.go": GO + '\nimport "C"'}, "without cgo"),
        ({"bot": MAC, "bot.toml": 'run = ["./bot"]'}, "bot was built for macOS.*Send the source"),
        ({"bot": MAC}, "bot was built for macOS.*Send the source"),
        ({"bot.exe": b"MZ\0"}, "bot.exe was built for Windows.*Send the source"),
    ],
)
def test_a_refusal_names_its_cause(send, files, cause):
    with pytest.raises(BotRejected, match=cause):
        send(files)


@pytest.mark.parametrize(
    ("more", "is_sent"),
    [({}, False), ({"bot.toml": 'run = "target/a"'}, True), ({"py/bot.py": BOT}, True)],
)
def test_the_client_sends_the_authors_own_build_only_if_it_may_be_needed(tmp_path, more, is_sent):
    files = {"src/main.rs": RUST, "target/CACHEDIR.TAG": "", "target/a": ""}
    _, packed = client._pack(make_folder(tmp_path, files | more))
    assert ("target/a" in zipfile.ZipFile(io.BytesIO(packed)).namelist()) == is_sent
