"""The compiled languages: each one's fixed command, and where this machine has its tools."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from arena.errors import HostFailure
from arena.sandbox.runtimes import LANGUAGES, Language, find_program, installation, unusable


@dataclass(frozen=True)
class Tool:
    finder: Language
    version: str
    """Finds that in what the finder says."""
    parts: str
    """What it reads beside its `bin` folder."""
    others: tuple[str, ...] = ()
    """The programs that can stand in for it."""
    system: tuple[str, ...] = ()
    etc: str = ""


def _c_tool(name: str, clang: str) -> Tool:
    return Tool(
        Language(("-v",), r"^COLLECT_GCC=(.*)$"),  # What a wrapper such as ccache starts.
        r"((?:gcc|clang) version \S+)",
        "bin lib lib64 libexec include *-linux-gnu",
        (f"{platform.machine()}-conda-linux-gnu-{name}", clang),
        ("/usr/bin", "/usr/libexec", "/usr/include", "/usr/local/include"),
    )


_JAVA = LANGUAGES["java"]
_TOOLS = {
    "gcc": _c_tool("gcc", "clang"),
    "g++": _c_tool("g++", "clang++"),
    "rustc": Tool(Language(("--print", "sysroot"), program="{}/bin/rustc"), "", "lib lib64"),
    "go": Tool(
        Language(("env", "GOROOT", "GOVERSION"), program="{}/bin/go"),
        r"^(go\d\S*)",
        "pkg pkg/* src lib go.env VERSION",
    ),
    # The compiler that belongs to the `java` which will run the bot.
    "java": Tool(_JAVA, r"^(\w+ version \S+)", "lib conf", etc="java"),
}


@dataclass(frozen=True)
class Compiler:
    """In a command, a word that is one `{name}` stands for any number of words."""

    title: str
    suffixes: tuple[str, ...]
    tools: tuple[str, ...]
    """A command's first word is one of these, and `{gcc}` is where that one is."""
    command: str
    main: str
    """Finds where a program starts, in code without comments or strings."""
    trivial: tuple[str, str]
    """The name and the text of a program that only a broken compiler refuses."""
    first: str = ""
    """A command that comes before, if the project has a `{library}`."""
    environment: Mapping[str, str] = field(default_factory=dict)


# Linked statically, a program needs no library of the machine that built it. Before glibc 2.34,
# static threads work only with the whole of their library.
_STATIC = " -static -s -Wl,--whole-archive -lpthread -Wl,--no-whole-archive" * (
    sys.platform == "linux"
)
# A static program that is also position-independent crashes on the rpath that conda's gcc adds.
_STATIC_RUST = " -C target-feature=+crt-static -C relocation-model=static" * (
    sys.platform == "linux"
)
_C_FLAGS = "-O2 -w -fmax-errors=5 {headers}"
_C_MAIN = r"\b(?:int|void|auto|signed|int32_t)\s+main\s*\(|^main\s*\("
_RUSTC = "rustc -C opt-level=3 -C codegen-units=1 --cap-lints allow --edition {edition} {features}"
_GO_PACKAGES = (
    *("bufio", "bytes", "container/heap", "encoding/binary", "encoding/json", "errors", "fmt"),
    *("io", "log", "math", "math/bits", "math/rand", "os", "sort", "strings", "sync", "time"),
)

COMPILERS = {
    "c": Compiler(
        "C",
        (".c",),
        ("gcc",),
        f"gcc -std=gnu17 {_C_FLAGS} -x c {{sources}} -o {{out}}/bot -lm{_STATIC}",
        _C_MAIN,
        ("bot.c", "#include <stdio.h>\nint main(void) { return fflush(stdout); }"),
    ),
    "cpp": Compiler(
        "C++",
        (".cpp", ".cc", ".cxx", ".c++"),
        ("g++", "gcc"),
        f"g++ -std=gnu++20 {_C_FLAGS} {{linked}} -x c++ {{sources}} -o {{out}}/bot{_STATIC}",
        _C_MAIN,
        ("bot.cpp", "#include <cstdio>\nint main() { return std::fflush(new int ? stdout : 0); }"),
        first=f"gcc -std=gnu17 {_C_FLAGS} -x c {{library}} -r -nostdlib -o {{work}}/c.o",
    ),
    "rust": Compiler(
        "Rust",
        (".rs",),
        ("rustc", "gcc"),
        f"{_RUSTC} --crate-type bin --crate-name bot {{sources}} {{linked}} -o {{out}}/bot "
        f"-C linker={{gcc}} -C strip=symbols{_STATIC_RUST}",
        r"\bfn\s+main\s*\(",
        ("bot.rs", "fn main() {}"),
        first=f"{_RUSTC} --crate-type rlib {{library}} -o {{work}}/libown.rlib",
        # A nightly compiler would let the source choose the linker's flags.
        environment={"RUSTC_BOOTSTRAP": "-1", "CARGO_MANIFEST_DIR": "/proc/self/cwd"},
    ),
    "go": Compiler(
        "Go",
        (".go",),
        ("go",),
        "go build -p 2 -trimpath -buildvcs=false -o {out}/bot {sources}",
        r"^func\s+main\s*\(",
        # Building it also fills the cache that every build starts with.
        (
            "bot.go",
            "package main\n"
            + "".join(f'import _ "{name}"\n' for name in _GO_PACKAGES)
            + "func main() {}",
        ),
        environment={
            **dict.fromkeys(("GOPROXY", "GOWORK", "GOENV"), "off"),
            "CGO_ENABLED": "0",
            "GOTOOLCHAIN": "local",
            "GOMAXPROCS": "2",
            "GOCACHE": "{work}/cache",
            "GOPATH": "{work}/go",
        },
    ),
    "java": Compiler(
        "Java",
        (".java",),
        ("java",),
        # Without a processor path, a jar could still bring a plug-in for the compiler.
        "java -Xmx1g -XX:ActiveProcessorCount=1 -XX:TieredStopAtLevel=1 -XX:-UsePerfData "
        "-m jdk.compiler/com.sun.tools.javac.Main -proc:none -processorpath {work}/none "
        "-encoding UTF-8 -nowarn -Xmaxerrs 5 -cp {jars} -d {out} {sources}",
        r"\bvoid\s+main\s*\(",
        ("Bot.java", "class Bot { public static void main(String[] arguments) {} }"),
    ),
}


@dataclass(frozen=True)
class Toolchain:
    paths: Mapping[str, str]
    """Of each tool."""
    readable: list[str]
    version: str


def find_toolchain(lang: str) -> Toolchain:
    """Raises HostFailure if a tool is missing, or does not answer."""
    paths, readable, versions = {}, [], []
    for name in COMPILERS[lang].tools:
        tool = _TOOLS[name]
        if not (found := _installed(name)):
            raise HostFailure(f"{name} is not installed, or not on PATH. Install it, and try again")
        path, said = find_program(found, tool.finder)
        if name == "java" and not os.path.exists(path.with_name("javac")):
            raise unusable("JDK", f"{path} has no javac beside it")
        if not tool.version:
            said = find_program(str(path), Language(("--version",)))[1]
        version = re.search(tool.version or r"^(\w+ \S+)", said, re.MULTILINE)
        versions.append(version[1].replace(" version", "").replace('"', "") if version else name)
        paths[name] = str(path)
        readable += installation(path, *tool.parts.split(), etc=tool.etc)
        readable += filter(os.path.exists, tool.system)
    return Toolchain(paths, sorted(set(readable)), versions[0])


def _installed(name: str) -> str | None:
    return next(filter(shutil.which, (name, *_TOOLS[name].others)), None)


def is_installed(lang: str) -> bool:
    """Whether the host seems to mean to build it. It may still be broken."""
    return bool(shutil.which("javac") if lang == "java" else _installed(COMPILERS[lang].tools[0]))


def buildable() -> list[str]:
    """The languages whose tools are here, and answer. It builds nothing."""
    found = []
    for lang in COMPILERS:
        with suppress(HostFailure):
            find_toolchain(lang)
            found.append(lang)
    return found
