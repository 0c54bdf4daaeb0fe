"""The starter kit's play.py: a bot, in a process of its own, against random bots.

It runs on the entrant's machine, on any system, so it imports only what the kit holds.
"""

import argparse
import json
import os
import queue
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean
from typing import IO, Any, NamedTuple

import msgpack

from arena.live import client
from arena_protocol.asking import answer_message
from arena_protocol.chance import seed_key
from arena_protocol.games import load_game
from arena_protocol.games.base import GameError, IllegalAction
from arena_protocol.local import play_turns
from arena_protocol.match import Match
from arena_protocol.options import OptionError, resolve, resolve_limits
from arena_protocol.record import FaultKind, Player
from arena_protocol.scoring import counted_scores
from arena_protocol.text import plural, printable
from arena_protocol.wire import Decoder, WireError, fault_kind, read_answer, read_ready


class Language(NamedTuple):
    suffixes: tuple[str, ...]
    commands: tuple[str, ...]
    """The first whose program is installed builds it. `{name}` alone is any number of words."""


_C = "-O2 -Wall {sources} {headers} -o {program} -lm -pthread"
_MSVC = "/nologo /O2 /utf-8 {sources} /Fe:{program}"
LANGUAGES = {
    "cpp": Language(
        (".cpp", ".cc", ".cxx", ".c++"),
        (f"g++ -std=gnu++2a {_C}", f"clang++ -std=gnu++2a {_C}", f"cl /std:c++20 /EHsc {_MSVC}"),
    ),
    "c": Language(
        (".c",), (f"gcc -std=gnu17 {_C}", f"clang -std=gnu17 {_C}", f"cl /std:c17 {_MSVC}")
    ),
    "rust": Language((".rs",), ("rustc -O --edition {edition} {main} -o {program}",)),
    "go": Language((".go",), ("go build -trimpath -o {program} {package}",)),
    "java": Language((".java",), ("javac -encoding UTF-8 -proc:none -d {out} {sources}",)),
}
_MAIN = re.compile(r"\b(?:int|void|auto|fn|func)\s+main\s*\(")
_SPARE = re.compile(
    r"(^|/)(tests?|examples|samples|bench(es|marks)?|old|backup)/|(^|/)test_|(_test|Test)\.\w+$"
)
_ALONE = "A lone file comes without the files beside it. If it needs them, name its folder."
_NO_MODEL = answer_message(
    "", "unavailable", "play.py has no model. If the contest has one, ask it in a challenge."
)
# As in the contest, a bot that uses the SDK may print from its first line.
_PYTHON_START = """\
import os, runpy, sys
sys.argv.pop(0)
sys.path[0] = os.path.dirname(sys.argv[0])
if {claims}:
    import arena_protocol.bot
    arena_protocol.bot.claim_pipes()
    # Windows calls its null device a terminal, on which `run` would refuse to play.
    empty, writer = os.pipe()
    os.close(writer)
    os.dup2(empty, 0)
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
except Exception as error:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename != sys.argv[0]:
        frames = frames.tb_next
    sys.excepthook(type(error), error.with_traceback(frames), frames)
    sys.exit(1)
"""


class CannotPlay(Exception):
    """No match can begin."""


class Fault(Exception):
    def __init__(self, kind: FaultKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True)
class Program:
    command: Sequence[str]
    folder: Path
    environment: Mapping[str, str] | None = None


def prepare(path: Path, work: Path, libraries: Sequence[Path]) -> Program:
    """From a copy of what submit.py would send, so that it misses what it would miss there."""
    folder = _copy(path, work / "bot", libraries)
    settings = client._settings(folder)
    run, lang = settings.get("run"), settings.get("lang")
    words = shlex.split(run) if isinstance(run, str) else [*map(str, run or ())]
    if words and words[0] not in ("python", "python3"):
        if (own := folder / words[0]).is_file():
            own.chmod(0o755)
            words[0] = str(own)
        return Program(words, folder)
    named, *arguments = words[1:] or [settings.get("script", "")]
    main = folder / str(named).replace("\\", "/") if named else _find_main(folder, lang)
    if not main.is_file():
        raise CannotPlay(f"bot.toml names {named}, which is not among the bot's files.")
    if built := _language_of(main):
        return Program(_build(built, main, folder, work), folder)
    for each in libraries:  # Not the whole kit, which may hold modules that were not sent.
        (work / "lib").mkdir(exist_ok=True)
        (shutil.copytree if each.is_dir() else shutil.copy)(each, work / "lib" / each.name)
    places = [work / "lib", folder, *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = {"PYTHONPATH": os.pathsep.join(map(str, places)), "PYTHONHASHSEED": "0"}
    text = _text(main)
    claims = "msgpack" not in text or re.search(r"arena_protocol(\.| import .*\b)run\b", text)
    start = _PYTHON_START.format(claims=bool(claims))
    command = [sys.executable, "-X", "utf8", "-c", start, str(main), *arguments]
    return Program(command, folder, os.environ | environment)


def _copy(path: Path, folder: Path, libraries: Sequence[Path]) -> Path:
    folder.mkdir()
    if path.is_dir():
        for file in client._files(path, path, [each.name for each in libraries], set()):
            (copy := folder / file.relative_to(path)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    elif not path.is_file():
        raise CannotPlay(f"There is no file or folder {path}.")
    elif path.suffix.lower() == ".zip":
        try:
            with zipfile.ZipFile(path) as archive:
                files = [x for x in archive.namelist() if not re.search(r"/$|^__MACOSX/", x)]
                archive.extractall(folder, files)
        except (zipfile.BadZipFile, RuntimeError) as error:
            raise CannotPlay(f"{path} cannot be unzipped: {error}. Name its folder.") from None
    else:
        shutil.copyfile(path, folder / path.name)
    while len(inside := list(folder.iterdir())) == 1 and inside[0].is_dir():
        folder = inside[0]
    return folder


def _text(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")


def _language_of(path: Path) -> str:
    return next((x for x, each in LANGUAGES.items() if path.suffix.lower() in each.suffixes), "")


def _own_files(folder: Path) -> list[Path]:
    found = sorted(filter(Path.is_file, folder.rglob("*")), key=lambda x: (len(x.parts), x))
    return [x for x in found if not _SPARE.search(x.relative_to(folder).as_posix())] or found


def _find_main(folder: Path, lang: object) -> Path:
    files = _own_files(folder)
    scripts = [x for x in files if x.suffix.lower() == ".py" and lang in (None, "python")]
    sources = [x for x in files if _language_of(x) and lang != "python" and _MAIN.search(_text(x))]
    for stem in ("bot", "main"):
        if found := [path for path in scripts if path.stem.lower() == stem]:
            return found[0]
    speakers = [x for x in scripts if re.search(r"(?s)(arena_protocol.*\brun\(|msgpack)", _text(x))]
    found = speakers or sources or scripts
    for stem in ("bot", "main"):
        found = [path for path in found if path.stem.lower() == stem][:1] or found
    if len(found) != 1:
        names = ", ".join(path.relative_to(folder).as_posix() for path in found)
        raise CannotPlay(
            f'It could start at any of {names}. Choose with script = "PATH" in a bot.toml.'
            if found
            else "It has no Python script, source with a main function, or bot.toml with run."
        )
    return found[0]


def _build(lang: str, main: Path, folder: Path, out: Path) -> list[str]:
    """With this machine's compiler. Returns the command that runs it."""
    commands = [each.split() for each in LANGUAGES[lang].commands]
    command = next((each for each in commands if shutil.which(each[0])), None)
    if not command:
        tools = " or ".join(each[0] for each in commands)
        raise CannotPlay(
            f"Building {main.name} needs {tools}, which is not on your PATH. Install it, or "
            "send the source with submit.py: the contest has its own compiler."
        )
    own = [path.relative_to(folder) for path in _own_files(folder)]
    first, program = main.relative_to(folder), out / f"program{'.exe' * (os.name == 'nt')}"
    helpers = [x for x in own if _language_of(x) == lang and not _MAIN.search(_text(folder / x))]
    cargo = _text(folder / "Cargo.toml") if (folder / "Cargo.toml").is_file() else ""
    beside = [first, *(x for x in helpers if x.parent == first.parent)]
    values: dict[str, Sequence[object]] = {
        "main": [first],
        "sources": [first, *(x for x in helpers if x != first)],
        "headers": sorted({f"-iquote{x.parent}" for x in own if x.suffix.startswith(".h")}),
        "edition": re.findall(r'(?m)^edition\s*=\s*"(\d+)"', cargo)[:1] or ["2021"],
        "package": beside,
        "program": [program],
        "out": [out / "classes"],
    }
    words = [
        str(each).replace("{program}", str(program))
        for word in command
        for each in values.get(word[1:-1], [word])
    ]
    if subprocess.run(words, cwd=folder, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        raise CannotPlay(
            f"{main.name} does not build with {words[0]}: see above. If it needs a build tool, "
            "build it yourself, and give its command to --run."
        )
    if lang != "java":
        return [str(program)]
    package = re.findall(r"(?m)^\s*package\s+([\w.]+)", _text(main))[:1]
    return ["java", "-cp", str(out / "classes"), ".".join([*package, main.stem])]


class Seat:
    """The bot's process, for one match."""

    def __init__(self, program: Program, log: IO[bytes]) -> None:
        self._decoder = Decoder()
        try:
            self._process = subprocess.Popen(
                program.command,
                cwd=program.folder,
                env=program.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        except OSError as error:
            raise CannotPlay(
                f"{program.command[0]} cannot be started: {error.strerror}. Is it installed, and "
                "made for this system?"
            ) from None

    def ask(self, message: dict[str, Any], allowed_ms: float) -> tuple[dict[str, Any], float]:
        """The reply, and the milliseconds that it took."""
        began = time.perf_counter()
        reply = self._exchange(message, allowed_ms)
        return reply, round((time.perf_counter() - began) * 1000, 2)

    def finish(self, message: dict[str, Any]) -> None:
        """It has a second to exit, and can no longer fault."""
        with suppress(Fault, WireError):
            self._exchange(message, 1000)

    def _exchange(self, message: dict[str, Any], allowed_ms: float) -> dict[str, Any]:
        # On Windows, only a thread can wait for a pipe with a time limit.
        done = queue.SimpleQueue[dict[str, Any] | Exception]()

        def converse() -> None:
            try:
                done.put(self._converse(message))
            except Exception as error:
                done.put(error)

        threading.Thread(target=converse, daemon=True).start()
        try:
            reply = done.get(timeout=allowed_ms / 1000)
        except queue.Empty:
            late = f"gave no answer to {message['type']} in the {allowed_ms:,.0f} ms that it had"
            raise Fault("timeout", f"{late}, by this machine's clock") from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _converse(self, message: dict[str, Any]) -> dict[str, Any]:
        inbox, outbox = self._process.stdin, self._process.stdout
        assert inbox and outbox
        with suppress(OSError):  # Its exit status will say more.
            inbox.write(msgpack.packb(message))
            inbox.flush()
            if message["type"] == "end":
                inbox.close()
        reply = self._decoder.feed(b"")
        while reply is None:
            if not (data := os.read(outbox.fileno(), 65_536)):
                raise Fault("crash", f"exited with status {self._process.wait()}")
            reply = self._decoder.feed(data)
        return reply

    def close(self) -> None:
        self._process.kill()
        self._process.wait()


def play_match(program: Program, settings: dict[str, Any], seed: int) -> dict[str, Any]:
    """The seed decides the deal, the table's size and the bot's seat."""
    options, sizes = dict(settings["options"]), settings["schedule"]["seats"]
    game = load_game(settings["game"], options.pop("rules_version"))
    size, limits = sizes[seed % len(sizes)], resolve_limits(settings["limits"])
    own = seed // len(sizes) % size
    player: Player = {"bot": "", "version": 0, "hash": "", "params": {}}
    match = Match.deal(
        game, resolve(game.options, options), limits, [player] * size, seed_key(seed)
    )
    rivals, times = [Random(each["seed"]) for each in match.seats], [0.0]

    def ask(index: int, message: dict[str, Any]) -> tuple[object, float, str | None]:
        if index != own:
            return rivals[index].choice(message["legal"]), 0.0, None
        allowed = limits["move_ms"] + match.banks[own]
        reply, ms = seat.ask(message, allowed)
        while reply.get("type") == "ask":
            if ms >= allowed:
                raise Fault("timeout", f"was still asking a model after its {allowed:,.0f} ms")
            reply, more = seat.ask(_NO_MODEL | {"id": message["id"]}, allowed - ms)
            ms = round(ms + more, 2)
        action, note = read_answer(reply, message["id"])
        times.append(ms)
        return action, ms, note

    fault: Fault | None = None
    with tempfile.TemporaryFile() as log:
        seat = Seat(program, log)
        try:
            read_ready(seat.ask(match.start_message(own), limits["start_ms"])[0])
            play_turns(match, ask)
            seat.finish(match.end_message(own))
        except Fault as error:
            fault = error
        except (WireError, IllegalAction) as error:
            kind: FaultKind = "protocol" if isinstance(error, WireError) else fault_kind(error)
            fault = Fault(kind, str(error))
        finally:
            seat.close()
        log.seek(0)
        printed = log.read().decode(errors="replace").replace(f"{program.folder}{os.sep}", "")
    result: dict[str, Any] = {"seed": seed, "seats": size, "seat": own}
    if fault:
        return result | {"kind": fault.kind, "message": str(fault), "log": printed[-16_384:]}
    if printed:
        client.show(printed.replace("\r\n", "\n").rstrip("\n"), sys.stderr)
    score = counted_scores(match.record("none"))[own]
    return result | {"rank": match.ranks()[own], "score": score, "worst_ms": max(times)}


def play(program: Program, settings: dict[str, Any], seeds: range) -> dict[str, Any]:
    """It stops at the first fault."""
    results, fault = [], None
    for seed in seeds:
        result = play_match(program, settings, seed)
        if "kind" in result:
            fault = result
            break
        results.append(result)
    return {
        "game": settings["game"],
        "objective": load_game(settings["game"]).objective,
        "matches": len(results),
        "firsts": sum(each["rank"] == 1 for each in results),
        "mean_place": fmean(each["rank"] for each in results) if results else None,
        "mean_score": fmean(each["score"] for each in results) if results else None,
        "results": results,
        "fault": fault,
    }


def _describe(summary: dict[str, Any], is_alone: bool) -> str:
    if fault := summary["fault"]:
        lines = (
            printable(fault["log"].rstrip(), multiline=True),
            f"Fault ({fault['kind']}) in seat {fault['seat']}: {fault['message']}",
            _ALONE * (is_alone and fault["kind"] == "crash"),
            f"To play that match again, add --seed {fault['seed']}",
        )
        return "\n".join(filter(None, lines))
    played = plural(summary["matches"], "match", "matches")
    if summary["objective"] == "score":
        return f"Mean score in {played}: {summary['mean_score']:,.2f}"
    return f"First in {summary['firsts']} of {played}. Mean place: {summary['mean_place']:.2f}"


def _arguments(words: Sequence[str], kit: Path) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "play.py",
        description="Play a bot against random bots, under the contest's rules. Source is built "
        "with your own compiler. There is no sandbox or memory limit.",
    )
    parser.add_argument("bot", nargs="?", help="a script, a folder or a zip (default: the kit's)")
    parser.add_argument("matches", nargs="?", type=int, help="how many (default: 20)")
    parser.add_argument("--seed", type=int, default=0, help="of the first match (default: 0)")
    parser.add_argument("--run", metavar="COMMAND", help="play a program that you built yourself")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    given = parser.parse_intermixed_args(words)
    if given.matches is None and re.fullmatch(r"-?\d+", given.bot or ""):
        given.bot, given.matches = None, int(given.bot)
    given.matches = 20 if given.matches is None else given.matches
    if given.matches < 1:
        parser.error("the number of matches must be 1 or more")
    if given.run is not None:
        # A backslash is part of a Windows path.
        parts = re.findall(r'"([^"]+)"|\'([^\']+)\'|(\S+)', given.run)
        given.run = ["".join(each) for each in parts]
        if given.bot or not given.run:
            parser.error("--run needs a command, and takes the place of a bot's path")
    given.bot = Path(given.bot or kit)
    return given


def _failed(given: argparse.Namespace, message: str) -> int:
    client.show(f"Error: {message}", sys.stderr)
    if given.json:
        client.show(json.dumps({"error": message}), sys.stdout)
    return 2


def main(words: Sequence[str], kit: Path, libraries: Sequence[str]) -> int:
    """`libraries` are the kit's files and folders that a Python bot may import."""
    given = _arguments(words, kit)
    is_alone = given.bot.is_file() and given.bot.suffix.lower() != ".zip"
    try:
        settings = tomllib.loads((kit / "arena.toml").read_text("utf-8-sig"))
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
            if given.run:
                program = Program(given.run, Path.cwd())
            else:
                # `pip install --target .` puts msgpack in the kit.
                present = [kit / x for x in (*libraries, "msgpack") if (kit / x).exists()]
                program = prepare(given.bot, Path(work).resolve(), present)
            summary = play(program, settings, range(given.seed, given.seed + given.matches))
    except tomllib.TOMLDecodeError as error:
        return _failed(given, f"arena.toml: {error}. Mend it, or unzip the kit again.")
    except (CannotPlay, client.RemoteError, OptionError, GameError, OSError) as error:
        advice = f"\n{_ALONE}" * (is_alone and isinstance(error, CannotPlay))
        return _failed(given, f"{error}{advice}")
    except KeyboardInterrupt:
        return 130
    client.show(json.dumps(summary) if given.json else _describe(summary, is_alone), sys.stdout)
    return 1 if summary["fault"] else 0
