"""Reads a bot in a compiled language: where it starts, and what its compiler is given."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from arena.errors import BotRejected, InvalidInput
from arena.model.snapshot import MANIFEST, Start, ancestors, is_inside
from arena.sandbox.compilers import COMPILERS
from arena.sandbox.program import BUILT
from arena.sandbox.spawner.startup import Startup, source_text
from arena.text_files import MAX_TOML_BYTES, read_toml
from arena.wording import some
from arena_protocol.text import printable

MAX_SOURCES = 1000
OLDER_GO = ", which is older than the go"
# An upload is read outside the sandbox.
_MOST_FOLDERS, _MOST_IMPORTS, _MOST_TOKENS, _MOST_CODE_BYTES = 100, 5000, 100_000, 2 << 20

_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tpp")
_C_PROJECT_FILES = ("CMakeLists.txt", "Makefile", "makefile", "meson.build")
_PROJECT_FILES = {
    "c": _C_PROJECT_FILES,
    "cpp": _C_PROJECT_FILES,
    "rust": ("Cargo.toml",),
    "go": ("go.mod",),
    "java": ("pom.xml", "build.gradle", "build.gradle.kts", "Makefile"),
}
_OUTPUT_MARKS = frozenset(
    {"CMakeCache.txt", "CMakeDirectoryInformation.cmake", "CACHEDIR.TAG", "maven-status"}
)
_SPARE_FOLDER = re.compile(
    r"(?i)(unit_?)?tests?|testdata|examples|samples|bench(es|marks?)?|old|backups?|CMakeFiles"
    r"|node_modules|(google|g)test"
)
_SPARE_FILE = re.compile(r"(?i:tests?|tests?[_-].*|.*[_-]tests?)\.\w+|.*Tests?\.java|build\.rs")
_NOT_OURS = re.compile(r"(?i)(^|/)(vendor|third[_-]?party|extern(al)?|deps|opponents?)/")
# Each may lack its end, so that the search stays linear.
_COMMENT_OR_STRING = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]++|\\.)*+"?|`[^`]*`?|'\\?.'""", re.DOTALL
)
_INCLUDE = re.compile(r'\n[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)')
_JAVA_PART = re.compile(
    r"(?<![.\w])(public\s+(?:(?:final|abstract)\s+)?)?(?:class|enum|interface|record)\s+([\w$]+)"
    r"|[{}]|\bvoid\s+main\s*\("
)
_LIBRARY_JAR = re.compile(r"([^:]*/)?libs?/[^:]*\.jar")
_NO_PACKAGES = "The arena downloads no packages."


def language_of(path: str) -> str:
    suffix = posixpath.splitext(path)[1].lower()
    return next((lang for lang, each in COMPILERS.items() if suffix in each.suffixes), "")


def is_build_output(names: Iterable[str]) -> bool:
    """Whether CMake, Cargo or Maven wrote a folder with these names in it."""
    found = set(names)
    return bool(found & _OUTPUT_MARKS) and not found & {"CMakeLists.txt", MANIFEST}


@dataclass
class Recipe:
    """What fills in a compiler's command. Paths start at the project's folder."""

    words: dict[str, list[str]]
    environment: dict[str, str] = field(default_factory=dict)
    changes: dict[str, bytes | None] = field(default_factory=dict)
    """To the compiler's copy of the snapshot. None removes a file."""
    renamed: dict[str, str] = field(default_factory=dict)
    """The author's own name for a file that the compiler knows by another."""
    remark: str = ""


class Project:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files
        self._codes: dict[str, str] = {}
        self._room = _MOST_CODE_BYTES

    @cached_property
    def _own(self) -> list[str]:
        """Without what a build on the author's machine left behind."""
        names: dict[str, set[str]] = {}
        for path in self.files:
            for folder in ancestors(path)[:2]:
                names.setdefault(folder, set()).add(path[len(folder) :].lstrip("/").split("/")[0])
        outputs = {folder for folder in names if folder and is_build_output(names[folder])}
        return [path for path in self.files if outputs.isdisjoint(ancestors(path))]

    def sources(self, lang: str = "") -> list[str]:
        wanted = {"": COMPILERS, "cpp": ("c", "cpp")}.get(lang, (lang,))
        return [path for path in self._own if language_of(path) in wanted]

    def text(self, path: str) -> str:
        try:
            return self.files[path].decode("utf-8-sig")
        except UnicodeDecodeError:
            return source_text(self.files[path])

    def _code(self, path: str) -> str:
        """Without comments and strings. Past a budget, only its start and what is near a "main"."""
        if path not in self._codes:
            text = self.text(path)
            if len(text) <= self._room:
                self._room -= len(text)
            else:
                places = [x.start() for x in islice(re.finditer(r"main ?\(", text), 5)]
                near = (text[max(0, at - 40) : at + 6] for at in places)
                text = "\n".join([text[:500], *near])
            self._codes[path] = _COMMENT_OR_STRING.sub(" ", text)
        return self._codes[path]

    def _has_main(self, path: str, *, surely: bool = False) -> bool:
        """A library's may be a self-test, behind `#ifdef`."""
        code = self._code(path)
        found = re.search(COMPILERS[language_of(path)].main, code, re.MULTILINE)
        if not (found and surely):
            return bool(found)
        opened, closed = (
            len(re.findall(rf"(?m)^[ \t]*#[ \t]*{word}", code[: found.start()]))
            for word in ("if", "endif")
        )
        return opened <= closed

    def mains(self, lang: str = "") -> list[str]:
        """The files at which the bot may start. Tests and the like count only if nothing else."""
        sources = self.sources(lang)
        found = [path for path in sources if self._has_main(path)] or sources * (len(sources) == 1)
        found = [path for path in found if self._has_main(path, surely=True)] or found
        return [x for x in found if not (is_spare(x) or _NOT_OURS.search(x))] or found

    def speaks(self) -> bool:
        """Every bot's first message has this word."""
        code = (path for path in self._own if language_of(path) or path.endswith(_HEADERS))
        return any(re.search("ready(?<![aA]lready)", self.text(path)) for path in code)

    def start(self, main: str, lang: str = "", home: str | None = None) -> Start:
        """`home` is the folder of a bot.toml that speaks for it. Refuses what cannot be built."""
        if not lang:
            lang = language_of(main)
            if lang == "c" and "cpp" in map(language_of, self._helpers(main, "cpp")):
                lang = "cpp"
        root = _root(self.files, lang, main, home)
        command: tuple[str, ...] = (f"{BUILT}/bot",)
        if lang == "java":
            command = self._java_command(main, root)
        start = Start(command, Startup(cwd=root), lang=lang, main=main)
        self.recipe(start)
        return start

    def unused(self, start: Start) -> str:
        """A sentence on the files with which its author builds it, if there are any."""
        names = (*_PROJECT_FILES[start.lang], "build.rs")
        paths = (posixpath.join(start.startup.cwd, name) for name in names)
        found = [x for x in paths if x in self.files and not x.endswith(("Cargo.toml", "go.mod"))]
        return f"The arena uses its own command, and not {' or '.join(found)}." if found else ""

    def recipe(self, start: Start, version: str = "") -> Recipe:
        """`version` is the compiler's."""
        main, root = start.main, start.startup.cwd
        readers: dict[str, Callable[[], Recipe]] = {
            "rust": lambda: self._rust(main, root),
            "go": lambda: self._go(main, root, version),
            "java": lambda: self._java(main, root),
        }
        return readers.get(start.lang, lambda: self._c(main, root, start.lang))()

    def _helpers(self, main: str, lang: str) -> list[str]:
        """The other files of this program, and of no test or other program."""
        others = [path for path in self.sources(lang) if path != main and not is_spare(path, main)]
        programs = {path for path in others if self._has_main(path, surely=True)}
        # Of two files with one name, the one beside another program belongs to that.
        theirs = {posixpath.dirname(path) for path in programs} - set(ancestors(main))
        foreign = {path for path in others if not theirs.isdisjoint(ancestors(path))}
        names = {posixpath.basename(path) for path in (main, *others) if path not in foreign}
        others = [x for x in others if not (x in foreign and posixpath.basename(x) in names)]
        return [path for path in others if lang == "java" or path not in programs]

    def _c(self, main: str, root: str, lang: str) -> Recipe:
        helpers = self._helpers(main, lang)
        headers = [x for x in self._own if x.lower().endswith(_HEADERS) and not is_spare(x, main)]
        included = {
            posixpath.basename(name[1])
            for path in (main, *helpers, *headers)
            for name in islice(_INCLUDE.finditer("\n" + self.text(path)), _MOST_FOLDERS * 2)
        }
        compiled = [main, *(path for path in helpers if posixpath.basename(path) not in included)]
        library = [path for path in compiled if language_of(path) != lang]
        folders = sorted(
            {folder for path in headers for folder in ancestors(path)},
            key=lambda folder: (-len(posixpath.commonpath([folder, main])), len(folder), folder),
        )
        # The author's "time.h" is found first in quotes, and never hides the system's <time.h>.
        search = [
            word
            for folder in folders[:_MOST_FOLDERS]
            for flag in ("-iquote", "-idirafter")
            for word in (flag, _from(root, folder))
        ]
        words = {
            "sources": _arguments(root, [path for path in compiled if path not in library]),
            "library": _arguments(root, library),
            "linked": ["{work}/c.o"] * bool(library),
            "headers": search,
        }
        # A precompiled header is a dump of the compiler's memory, which it would load.
        unsafe = (path for path in self.files if re.search(r"\.[gp]ch(/|$)", path))
        return Recipe(words, changes=dict.fromkeys(unsafe))

    def _rust(self, main: str, root: str) -> Recipe:
        path = posixpath.join(root, "Cargo.toml")
        cargo = self._toml(path)
        package, lib = _table(cargo, "package"), _table(cargo, "lib")
        features, table = ["default"], _table(cargo, "features")
        for name in features:  # It grows meanwhile.
            more = table.get(name)
            features += {*map(str, more if isinstance(more, list) else ())} - {*features}
        wanted = {name.removeprefix("dep:").partition("/")[0] for name in features}
        targets = _table(cargo, "target")
        sections = [cargo, *(_table(targets, x) for x in targets if not re.search("windows", x))]
        if needed := [
            name
            for needs in (_table(section, "dependencies") for section in sections)
            for name in needs
            if name in wanted or not _table(needs, name).get("optional")
        ]:
            raise BotRejected(
                printable(
                    f"{path} needs {some(needed, 5):.300}. {_NO_PACKAGES} It builds one crate, "
                    "with the standard library. Take out each dependency, or copy its code in as "
                    "a module."
                )
            )
        edition = package.get("edition", "2015" if cargo else "2021")
        if isinstance(edition, dict):
            above = (self._toml(posixpath.join(x, "Cargo.toml")) for x in ancestors(path))
            editions = (_table(_table(each, "workspace"), "package") for each in above)
            edition = next((each["edition"] for each in editions if "edition" in each), "2021")
        if not re.fullmatch(r"20\d\d", str(edition)):
            raise BotRejected(f'{printable(path)} needs an edition such as "2021".')
        name = re.sub(r"(?a)\W", "_", str(lib.get("name") or package.get("name") or "own"))
        own = posixpath.normpath(posixpath.join(root, str(lib.get("path", "src/lib.rs"))))
        is_module = re.search(r"\bmod\s+lib\s*;", self._code(main))
        library = [own] * (bool(cargo) and own in self.files and own != main and not is_module)
        words = {
            "sources": _arguments(root, [main]),
            "library": [
                x for path in _arguments(root, library) for x in ("--crate-name", name, path)
            ],
            "linked": ["--extern", f"{name}={{work}}/libown.rlib"] * bool(library),
            "edition": [str(edition)],
            "features": [
                f'--cfg=feature="{each}"'
                for each in sorted(features)
                if each in table and re.fullmatch(r"[\w-]+", each)
            ],
        }
        facts = {f"CARGO_PKG_{key.upper()}": package.get(key, "") for key in ("name", "version")}
        return Recipe(words, {key: printable(str(value)) for key, value in facts.items()})

    def _toml(self, path: str) -> dict[str, Any]:
        try:
            return read_toml(self.files.get(path, b""), printable(path))
        except InvalidInput as error:
            raise BotRejected(str(error)) from None

    def _go(self, main: str, root: str, version: str) -> Recipe:
        path, vendor = posixpath.join(root, "go.mod"), posixpath.join(root, "vendor")
        text = self.text(path) if path in self.files else "module bot\n"
        if len(text) > MAX_TOML_BYTES:
            raise BotRejected(f"go.mod is larger than the limit of {MAX_TOML_BYTES >> 10} KB.")
        text = re.sub(r"//.*", "", text)
        own = [x for x in self.sources("go") if not (is_spare(x, main) or is_inside(x, vendor))]
        others = [x for x in own if x != main and self._has_main(x)]
        found = (
            name[1]
            for each in own
            if each not in others
            for block in re.findall(r"(?m)^import\s*(\([^)]*|.*)", self.text(each)[:20_000])
            for name in re.finditer(r'(?m)^[^/"\n]*"([^"\n]{1,200})"', block)
        )
        imports = set(islice(found, _MOST_IMPORTS))
        if "C" in imports:
            raise BotRejected('It has import "C", and the arena builds Go without cgo.')
        imported = {folder for name in imports for folder in ancestors(f"{name}/")}
        required = re.findall(r"(?m)^(?:require)?[ \t]+(\S+)[ \t]+v\d\S*[ \t]*$", text)
        needed = [name for name in required if name in imported]
        local = re.findall(r"(?m)^(?:replace)?[ \t]+(\S+)(?: v\S+)? => \.", text)
        if f"{vendor}/modules.txt" not in self.files and (
            missing := [name for name in needed if name not in local]
        ):
            raise BotRejected(
                printable(
                    f"{path} needs {some(missing, 5):.300}. {_NO_PACKAGES} Run `go mod vendor`, "
                    "and send the vendor folder too."
                )
            )
        # `go mod init` writes the author's own version, which an older Go would refuse unseen.
        asked, ours = re.search(r"(?m)^go[ \t]+1\.(\d{1,3})", text), re.search(r"1\.(\d+)", version)
        minors = [int(each[1]) for each in (asked, ours) if each]
        dropped = r"(go|toolchain)\b" if needed else r"(?!module\b)"
        text = re.sub(rf"(?m)^{dropped}.*", "", text) + f"\ngo 1.{min(minors, default=18)}\n"
        changes: dict[str, bytes | None] = {path: text.encode(), **dict.fromkeys(others)}
        changes |= {x: None for x in self.files if x.endswith(".syso")}  # The linker would take it.
        if not needed:
            changes[f"{vendor}/modules.txt"] = None
        # By itself a file is built whatever its name, which may end as if for another system.
        target = main if len(self.sources("go")) == 1 else posixpath.dirname(main)
        is_older = asked and min(minors) < int(asked[1])
        return Recipe(
            {"sources": ["./" + posixpath.relpath(f"/{target}", f"/{root}")]},
            changes=changes,
            remark=f"{OLDER_GO} 1.{minors[0]} of its go.mod" if is_older else "",
        )

    def _java(self, main: str, root: str) -> Recipe:
        helpers = [x for x in self._helpers(main, "java") if not x.endswith("module-info.java")]
        jars = ":".join(self._jars(root)) or "{work}/none"
        recipe = Recipe({"sources": _arguments(root, [main, *helpers]), "jars": [jars]})
        # An upload often renames a lone file, and javac insists on the name of its public class.
        public = next((x[2] for x in self._java_parts(main) if x[1]), "")
        name = f"{public:.200}.java"
        if public and not helpers and name != posixpath.basename(main):
            recipe.changes[posixpath.join(root, name)] = self.text(main).encode()
            recipe.words["sources"], recipe.renamed[name] = [name], _from(root, main)
        return recipe

    def _java_parts(self, path: str) -> Iterable[re.Match[str]]:
        return islice(_JAVA_PART.finditer(self._code(path)), _MOST_TOKENS)

    def _jars(self, root: str) -> list[str]:
        jars = (x for x in self._own if _LIBRARY_JAR.fullmatch(x) and "build/libs/" not in x)
        return [_from(root, path) for path in jars][:_MOST_FOLDERS]

    def _java_command(self, main: str, root: str) -> tuple[str, ...]:
        code, name = self._code(main), ""
        enclosing: list[str] = []
        for part in self._java_parts(main):
            if part[2]:
                name = part[2]
            elif part[0] in "{}":
                enclosing[:] = [*enclosing[:32], name] if part[0] == "{" else enclosing[:-1]
                name = ""
            else:
                break
        package = re.search(r"(?m)^[ \t]*package\s+([\w.]+)", code)
        prefix = f"{package[1]}." if package else ""
        own = "$".join(filter(None, enclosing)) or re.sub(r"\W", "_", _stem(main))
        # For `getResource`.
        above = ancestors(main)[prefix.count(".") :][:1]
        folders = [posixpath.join(root, "src/main/resources"), *above]
        data = [_from(root, x) for x in folders if any(is_inside(y, x) for y in self.files)]
        return "java", "-cp", ":".join([BUILT, *data, *self._jars(root)]), prefix + own


def is_spare(path: str, main: str = "") -> bool:
    """Whether its name or its folder says that it is no part of the program at `main`."""
    *folders, name = posixpath.relpath(
        f"/{path}", posixpath.commonpath([f"/{posixpath.dirname(path)}", f"/{main}"])
    ).split("/")
    return bool(_SPARE_FILE.fullmatch(name) or any(map(_SPARE_FOLDER.fullmatch, folders)))


def best_named(mains: list[str]) -> list[str]:
    """Those called bot, or else those called main; and of these, the highest."""
    for fits in (
        lambda path: _stem(path).lower() == "bot",
        lambda path: _stem(path).lower() == "main" and "/bot/" in f"/{path}".lower(),
        lambda path: _stem(path).lower() == "main",
    ):
        if found := list(filter(fits, mains)):
            least = min(path.count("/") for path in found)
            return [path for path in found if path.count("/") == least]
    return mains


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _root(files: Mapping[str, bytes], lang: str, main: str, home: str | None) -> str:
    """The folder in which it is built, and runs."""
    above = ancestors(main)
    marked = [x for x in above if any(posixpath.join(x, y) in files for y in _PROJECT_FILES[lang])]
    if marked and lang in ("rust", "go"):
        return marked[0]
    if home is not None and home in above:
        return home
    if marked:
        return marked[-1]
    if "src" in (parts := main.split("/")[:-1]):
        return "/".join(parts[: parts.index("src")])
    return "" if lang == "java" else above[0]  # Java's folders are its packages.


def _from(root: str, path: str) -> str:
    """Spelt so that no compiler takes it for a flag, or for a file of flags."""
    relative = posixpath.relpath(f"/{path}", f"/{root}")
    return relative if re.match(r"[\w.]", relative) else f"./{relative}"


def _arguments(root: str, paths: list[str]) -> list[str]:
    if len(paths) > MAX_SOURCES:
        raise BotRejected(
            f"It has over the limit of {MAX_SOURCES:,} source files. List those that it does not "
            f"need under exclude, in a {MANIFEST}."
        )
    for path in paths:
        if posixpath.basename(path).startswith(("@", "-")):  # gcc passes the bare name on.
            raise BotRejected(f"A compiler would take {printable(path)} for flags. Rename it.")
    return [_from(root, path) for path in paths]


def _table(table: Mapping[str, Any], key: str) -> dict[str, Any]:
    found = table.get(key)
    return found if isinstance(found, dict) else {}
