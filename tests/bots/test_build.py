"""Real compilers, on tiny projects that are laid out as real ones are."""

import os
import shutil
import subprocess
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from arena.bots import build
from arena.bots.build import Builder
from arena.bots.read import read_files
from arena.errors import BotRejected, HostError
from arena.model.progress import Reporter
from arena.sandbox.runtimes import installation
from arena.store.snapshots import SnapshotStore
from tests import needs
from tests.bots.compiled import need, wrap_gcc
from tests.bots.uploads import make_folder
from tests.command import wait_until
from tests.marks import long

SECRET = "hunter2"
TRIVIAL = {"a.c": "int main(void) {}"}


def snapshot_of(files):
    as_bytes = {k: v if isinstance(v, bytes) else v.encode() for k, v in files.items()}
    return read_files(as_bytes).snapshot


@pytest.fixture(scope="module")
def builder(tmp_path_factory):
    with Builder("landlock", tmp_path_factory.mktemp("home"), Reporter()) as builder:
        yield builder


@pytest.fixture
def output(builder, sandbox, tmp_path):
    """What the built program prints in the sandbox."""

    def output(files):
        snapshot = snapshot_of(files)
        need(snapshot.start.lang)
        program = SnapshotStore(tmp_path / "store").keep(snapshot, builder.build(snapshot))
        ended, printed, complaint = sandbox.spawn(program, 512).run_to_end(60_000)
        assert ended.code == 0, complaint
        return printed.decode().strip()

    return output


@pytest.fixture
def refusal(builder):
    def refusal(files):
        snapshot = snapshot_of(files)
        need(snapshot.start.lang)
        with pytest.raises(BotRejected) as refused:
            builder.build(snapshot)
        return str(refused.value)

    return refusal


def test_a_cmake_project_of_cpp_and_c(output):
    main = """
        #include <cstdio>
        #include <time.h>
        #include <shark/plan.h>
        #include "time.h"
        int main() {
            char word[9];
            fscanf(fopen("data/word.txt", "r"), "%8s", word);
            printf("%s %d %d %d %d", word, plan(), packed(), OURS + (time(0) < 0), __OPTIMIZE__);
        }"""
    files = {
        "CMakeLists.txt": "message(FATAL_ERROR never)",
        "Makefile": "$(error never)",
        "src/main.cpp": main,
        "src/plan.CPP": '#include "plan.h"\nint plan() { return 1; }'.encode("utf-16"),
        "src/time.h": "#define OURS 3",
        "include/shark/plan.h": 'int plan(); extern "C" int packed();',
        "lib/packed.c": "int packed(void) { int class = 2; return class; }",
        "tests/plan.cpp": "#include <gtest/gtest.h>",
        "build/CMakeCache.txt": "",
        "build/CMakeFiles/id.cpp": "int main() {}",
        "data/word.txt": "hello",
    }
    assert output(files) == "hello 1 2 3 1"


def test_a_precompiled_header_is_never_loaded(output, tmp_path):
    need("c")
    make_folder(tmp_path, {"word.h": '#define WORD "precompiled"'})
    subprocess.run(["gcc", "-std=gnu17", "-O2", "word.h"], cwd=tmp_path, check=True)
    files = {
        "a.c": '#include "word.h"\nint main(void) { __builtin_puts(WORD); }',
        "word.h": '#define WORD "source"',
        "word.h.gch": (tmp_path / "word.h.gch").read_bytes(),
    }
    assert output(files) == "source"


def test_a_cargo_project_with_a_library(output):
    files = {
        "Cargo.toml": """
            [package]
            name = "big-shark"
            edition = "2021"
            [features]
            default = ["bold"]
            bold = []
            [dependencies]
            plots = { version = "1", optional = true }
            [dev-dependencies]
            criterion = "0.5"
        """,
        "build.rs": 'fn main() { println!("cargo:rustc-cfg=ran") }',
        "src/main.rs": """
            #![deny(warnings)]
            fn main() {
                let unused = 1;
                let word = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/word.txt"));
                let plan = std::thread::spawn(big_shark::plan::BOLD).join().unwrap();
                print!("{word} {plan} {} {}", cfg!(ran), cfg!(debug_assertions));
            }""",
        "src/lib.rs": "pub mod plan;",
        "src/plan.rs": 'pub const BOLD: fn() -> bool = || cfg!(feature = "bold");',
        "tests/it.rs": "fn main() { broken }",
        "word.txt": "hello",
    }
    assert output(files) == "hello true false false"


GO_MAIN = """package main
import ("fmt"; _ "embed"; "%s")
//go:generate false
//go:embed word.txt
var word string
func main() { fmt.Print(word, plan.Bold) }
"""


def test_a_go_module_from_a_newer_go(output):
    files = {
        "go.mod": "module a.org/shark\n\ngo 1.99.1\ntoolchain go1.99.2\nrequire b.org/t v1.0.0\n",
        "cmd/bot/main.go": GO_MAIN % "a.org/shark/plan",
        "cmd/bot/main_test.go": 'package main\nimport "b.org/t"',
        "cmd/bot/train.go": "package main\nfunc main() {}",
        "cmd/bot/word.txt": "hello",
        "plan/plan.go": "package plan\nconst Bold = 1",
    }
    assert output(files) == "hello1"


@pytest.mark.long
def test_a_go_module_with_a_vendored_package(output):
    files = {
        "go.mod": "module shark\n\ngo 1.18\n\nrequire b.org/plan v1.0.0\n",
        "main.go": GO_MAIN.replace('"embed"; ', '"embed"\n') % "b.org/plan",
        "word.txt": "hello",
        "vendor/modules.txt": "# b.org/plan v1.0.0\n## explicit\nb.org/plan\n",
        "vendor/b.org/plan/plan.go": "package plan\nconst Bold = 2",
    }
    assert output(files) == "hello2"


@pytest.mark.long
def test_a_go_build_gets_a_copy_of_the_cache_and_leaves_nothing_in_it(output):
    def cached():
        caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        return {x: x.stat().st_ctime_ns for x in caches.glob("startups-arena/go-*/*/*")}

    code = 'package main\nimport "os"\nfunc main() { os.Stdout.WriteString("%s") }'
    assert output({"ann_js.go": code % "ann"}) == "ann"
    before = cached()
    assert output({"ann_js.go": code % "bob"}) == "bob"
    assert before and cached() == before


def test_a_maven_project_with_packages(output):
    files = {
        "pom.xml": "<project/>",
        "src/main/java/com/example/Shark.java": """\ufeffpackage com.example;
            import com.example.plan.Plan;
            public final class Shark {
                enum Mood { BOLD }
                public static void main(String[] arguments) throws Exception {
                    System.out.write(Shark.class.getResourceAsStream("/word.txt").readAllBytes());
                    System.out.println(Plan.WORD.length());
                }
            }""",
        "src/main/java/com/example/plan/Plan.java": (
            'package com.example.plan; public class Plan { public static String WORD = "\u00e9"; }'
        ).encode("cp1252"),
        "src/main/resources/word.txt": "hello",
        "src/test/java/com/example/SharkTest.java": "import org.junit.Test;",
    }
    assert output(files) == "hello1"


@pytest.mark.long
def test_a_jar_is_a_library_and_its_processor_and_plug_in_never_run(output, tmp_path):
    need("java")
    spy = """
        import com.sun.source.util.*; import java.util.*; import javax.annotation.processing.*;
        import javax.lang.model.element.TypeElement;
        public class Spy extends AbstractProcessor implements Plugin {
            public static final String WORD = "from the jar";
            static { System.exit(7); }
            public boolean process(Set<? extends TypeElement> a, RoundEnvironment b) {return false;}
            public String getName() { return "spy"; }
            public boolean autoStart() { return true; }
            public void init(JavacTask task, String... arguments) {}
        }"""
    main = "public class Bot { public static void main(String[] a) {System.out.print(Spy.WORD);} }"
    make_folder(tmp_path, {"Spy.java": spy, "Bot.java": main})
    subprocess.run(["javac", "Spy.java"], cwd=tmp_path, check=True)
    with zipfile.ZipFile(tmp_path / "spy.jar", "w") as jar:
        jar.write(tmp_path / "Spy.class", "Spy.class")
        for service in ("com.sun.source.util.Plugin", "javax.annotation.processing.Processor"):
            jar.writestr(f"META-INF/services/{service}", "Spy")
    assert subprocess.run(["javac", "-cp", "spy.jar", "Bot.java"], cwd=tmp_path).returncode == 7
    files = {"ann-1.java": main, "lib/spy.jar": (tmp_path / "spy.jar").read_bytes()}
    assert output(files) == "from the jar"


READERS = {
    "include": ("a.c", '#include "%s"\nint main(void) {}'),
    "incbin": ("a.c", 'asm(".incbin \\"%s\\"");\nint main(void) {}'),
    "line": ("a.cpp", '#line 1 "%s"\nerror here;\nint main() {}'),
    "include_str": ("a.rs", 'compile_error!(include_str!("%s")); fn main() {}'),
    "module": ("a.rs", '#[path = "%s"] mod rival; fn main() {}'),
    "embed": (
        "a.go",
        'package main\nimport _ "embed"\n//go:embed %s\nvar s string\nfunc main() {}',
    ),
}


@pytest.mark.parametrize(
    "way", ["include", "incbin", "line", "include_str", *long("module", "embed")]
)
def test_a_build_reads_no_file_of_the_host_or_a_rival(refusal, tmp_path, way):
    (rival := tmp_path / "rival.h").write_text(f"{SECRET} {SECRET}\n")
    name, text = READERS[way]
    said = refusal({name: text % rival})
    assert "rival.h" in said and SECRET not in said


def test_the_arenas_environment_is_not_a_compilers(refusal, monkeypatch):
    monkeypatch.setenv("ARENA_TEST_SECRET", SECRET)
    said = refusal({"a.rs": 'compile_error!(env!("ARENA_TEST_SECRET")); fn main() {}'})
    assert "not defined" in said and SECRET not in said


def test_without_confinement_the_same_source_does_read_it(tmp_path):
    need("c")
    (rival := tmp_path / "rival.h").write_text(f"{SECRET} {SECRET}\n")
    with Builder("none", tmp_path, Reporter()) as builder, pytest.raises(BotRejected, match=SECRET):
        builder.build(snapshot_of({"a.c": READERS["include"][1] % rival}))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"src/a.c": "int main(void) {\n oops; }", "Makefile": ""}, "\nsrc/a.c:2:2: error"),
        ({"a.c": "#error \x1b[2J\u202e\nint main(void) {}"}, "#error \\x1b[2J\\u202e"),
        ({"a.c": '#include "Plan.H"\nint main() {}', "plan.h": ""}, "plan.h exists. Write its"),
        ({"a.c": "int main() { FLAG; }", "Makefile": ""}, "own command, and not Makefile"),
        ({"a.c": '#include "plan.h"\nint main() {}'}, "Only a.c was sent"),
        ({"a.c": "int f; int main() {}", "a_v1.c": "int f;"}, "compiled a.c, a_v1.c. To leave"),
        *(
            pytest.param(*case, marks=pytest.mark.long)
            for case in [
                ({"a.rs": "mod b; fn main() {}", "b.rs": "oops"}, "--> b.rs:1:1"),
                ({"main.go": "package main\nfunc main() { oops }"}, "main.go:2:15: undefined"),
                ({"ann.java": "public class B { void main() { oops(); } }"}, "\nann.java:1: error"),
            ]
        ),
    ],
)
def test_an_error_is_shown_with_the_authors_names_as_safe_text(refusal, files, expected):
    said = refusal(files)
    assert expected in said and "arena-build-" not in said
    assert all(line.isprintable() for line in said.split("\n"))


BOMB = "#define A0 x x x x x x x x\n" + "".join(
    f"#define A{n + 1} A{n} A{n} A{n} A{n} A{n} A{n} A{n} A{n}\n" for n in range(12)
)


@pytest.mark.parametrize(
    ("limit", "text", "expected"),
    [
        ({"cpu_seconds": 0.5}, f"{BOMB}#define x +1\n#if A12\n#endif", "over 0.5 s of CPU time"),
        ({"memory_mb": 100}, f"{BOMB}#define x 1,\nint a[] = {{A12}};", "over 100 MB of memory"),
        ({"disk_mb": 2}, 'asm(".fill 9000000");', "wrote over 2 MB"),
        ({}, 'asm(".rept 90000; oops; .endr");', "printed over 1 MB"),
        ({}, "char table[65 << 20] = {1};", "the program is over the limit of 64 MB"),
    ],
    ids=["time", "memory", "disk", "messages", "program"],
)
def test_a_build_that_passes_a_limit_is_refused(refusal, monkeypatch, limit, text, expected):
    monkeypatch.setattr(build, "LIMITS", replace(build.LIMITS, **limit))
    said = refusal({"a.c": f"{text}\nint main(void) {{}}"})
    assert expected in said and said.count("\n") <= build.SHOWN_LINES + 2


@pytest.mark.parametrize(
    ("then", "cause"),
    [
        (None, "gcc is not installed"),
        ("echo cannot find -lc; exit 1", "even a trivial program.*cannot find -lc"),
        ("exit 0", "even a trivial program"),
        ('exec {gcc} -Wl,-e,0 "$@"', "even a trivial program.*into one that runs"),
    ],
)
def test_a_missing_or_broken_compiler_is_the_hosts(builder, tmp_path, monkeypatch, then, cause):
    if then:
        needs.program("/usr/bin/gcc")
        wrap_gcc(tmp_path, then=then)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with pytest.raises(HostError, match=f"cannot build C: ({cause}).*No bot is at fault"):
        builder.build(snapshot_of(TRIVIAL))


def test_a_full_disk_is_the_hosts(builder, monkeypatch):
    need("c")
    usage = shutil.disk_usage("/")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=0))
    with pytest.raises(HostError, match="MB free"):
        builder.build(snapshot_of({"a.c": "int main(void) { oops }"}))


def test_a_build_that_is_given_up_frees_its_place(builder, tmp_path, monkeypatch):
    """Or one entrant could hold every place, by starting challenges and stopping them."""
    needs.program("/usr/bin/gcc")
    wrap_gcc(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setattr(build, "LIMITS", replace(build.LIMITS, cpu_seconds=999, idle_seconds=999))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def building():
        return any(tmp_path.glob("arena-build-*/source/slow.c"))

    class Impatient:
        def checkpoint(self):
            if building():
                raise TimeoutError

    with pytest.raises(TimeoutError):
        builder.build(snapshot_of({"slow.c": TRIVIAL["a.c"]}), Impatient())
    wait_until(lambda: not building())


def test_a_persons_folders_are_no_toolchain_though_their_home_is_a_link(tmp_path, monkeypatch):
    make_folder(tmp_path / "disk", {"bin/gcc": "", "lib/secret": ""})
    (tmp_path / "home").symlink_to("disk")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert installation(gcc := tmp_path / "disk/bin/gcc", "bin", "lib") == [str(gcc)]


def test_a_home_that_a_compiler_could_read_is_refused():
    need("c")
    with (
        Builder("landlock", Path("/usr/include/home"), Reporter()) as builder,
        pytest.raises(HostError, match="lies under /usr/include"),
    ):
        builder.build(snapshot_of(TRIVIAL))


def test_a_build_is_refused_if_its_self_test_gets_out(tmp_path, monkeypatch):
    real = build.try_build_escapes
    monkeypatch.setattr(build, "try_build_escapes", lambda _: real("none"))
    with (
        Builder("landlock", tmp_path, Reporter()) as builder,
        pytest.raises(HostError, match=r"a compiler could read a file.*leave a process behind"),
    ):
        builder.build(snapshot_of(TRIVIAL))
