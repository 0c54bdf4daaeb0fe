"""Finds bots that may be copies. A finding is for a person to check, and proves nothing."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Literal

from arena import __version__
from arena.bots.tree import is_document
from arena.bots.tryout import TRY_OUT, TryoutTable
from arena.course.importing.layouts import skim
from arena.errors import ArenaError, HostFailure
from arena.model.match import Block, MatchResult
from arena.model.snapshot import MANIFEST, Snapshot
from arena.model.values import Value
from arena.model.versions import Version
from arena.play.runner import Runner, play_blocks
from arena.store.home import Home


def _quoted(quote: str, *, multiline: bool) -> str:
    """Never backtracks, and needs no closing quote, so that any source takes linear time."""
    plain = f"[^\\\\{quote[0]}]" if multiline else f"[^\\\\{quote[0]}\\n]"
    return rf"{quote}(?:{plain}++|\\.|(?!{quote}){quote[0]})*+(?:{quote})?"


def _syntax(long_quotes: tuple[str, ...], comment: str) -> re.Pattern[str]:
    strings = [_quoted(quote, multiline=True) for quote in long_quotes]
    strings += [_quoted(quote, multiline=False) for quote in "\"'"]
    return re.compile(f"(?P<string>{'|'.join(strings)})|{comment}", re.DOTALL)


_SYNTAX = {
    ".py .pyw .sh .rb": _syntax(('"""', "'''"), r"#[^\n]*"),
    ".js .mjs .cjs .ts .c .h .cc .cpp .cxx .hh .hpp .hxx .go .rs .java": _syntax(
        ("`",), r"//[^\n]*|/\*.*?(?:\*/|\Z)"
    ),
}
_NOTES = (".txt", ".tex", ".rst", ".ipynb", ".log", ".png", ".jpg", ".jpeg", ".svg", ".pptx")


def code_fingerprint(snapshot: Snapshot) -> str:
    """Equal for copies that differ only in comments, blank lines, line endings, the names of
    their files, bot.toml, or reports that the code does not name."""
    code, others = [], {}
    for path, content in snapshot.files.items():
        name = PurePosixPath(path).name.lower()
        suffix = PurePosixPath(name.removesuffix(".txt")).suffix
        if syntax := next((_SYNTAX[key] for key in _SYNTAX if suffix in key.split()), None):
            # Folding a string onto one line keeps its blank lines, which are part of the code.
            text = syntax.sub(
                lambda found: (found["string"] or "").replace("\n", "\r"), skim(content)
            )
            code.append(_without_blanks(text.encode()))
        else:
            others[path] = name, content if b"\0" in content else _without_blanks(content)
    words = set(re.findall(r"[\w.-]+", b" ".join(code).decode().lower()))
    data = [
        content
        for name, content in others.values()
        if name in words or not (name == MANIFEST or is_document(name) or name.endswith(_NOTES))
    ]
    parts = [*filter(None, code), *data] if code else [content for _, content in others.values()]
    return sha256(b"".join(sorted(sha256(part).digest() for part in parts))).hexdigest()


def _without_blanks(text: bytes) -> bytes:
    return b"\n".join(filter(None, map(bytes.rstrip, text.split(b"\n"))))


SECOND_LOOK = tuple(f"second look {number}" for number in range(4))
"""More deals, for bots that agreed in the try-out. Simple bots often agree for one match."""


@dataclass(frozen=True)
class SimilarBots(Value):
    kind: Literal["code", "choices"]
    bots: list[str]
    samples: list[str]
    """The sample bots that are alike too."""
    decisions: int | None = None


class CopyFinder:
    """Plays bots on common deals against one seeded opponent, and keeps a digest of their moves.

    For as long as two bots choose alike they meet the same positions, so equal digests mean equal
    choices in every position.
    """

    def __init__(self, home: Home, table: TryoutTable) -> None:
        self._home, self._table = home, table
        self._file = home.cache / f"choices-{table.config.game_name}"
        self._known: dict[str, tuple[str, int]] = {}
        with suppress(OSError, ValueError, TypeError):
            self._known = {key: (a, int(b)) for key, a, b in json.loads(self._file.read_bytes())}
        self._code: dict[str | None, str] = {}

    def note_code(self, snapshot: Snapshot) -> None:
        self._code[snapshot.hash] = code_fingerprint(snapshot)

    def note_try_out(self, version: Version, result: MatchResult) -> None:
        self._known[self._key(version, TRY_OUT)] = _choices([result])

    def find(self, runner: Runner, refused: Mapping[str, str | None]) -> list[SimilarBots]:
        """Among the game's bots, and for code, the `refused` uploads too: their hashes by name."""
        code = {name: self._code[each] for name, each in refused.items() if each in self._code}
        enrolments = self._home.store.bots.enrolments(self._table.config.game_name)
        sound = []
        for version in (e.version for e in enrolments if e.version.sample or not e.retired):
            with suppress(ArenaError):  # A damaged snapshot is for `arena verify` to report.
                if version.hash not in self._code:
                    self.note_code(self._home.snapshots.fetch(version.hash, version.label))
                code[version.name] = self._code[version.hash]
                sound += [version] * (not any(version.models))  # Else a model makes its choices.
        samples = {each.version.name for each in enrolments if each.version.sample}

        def groups(marks: Mapping[str, object]) -> list[list[str]]:
            alike = defaultdict(list)
            for name in sorted(marks):
                alike[marks[name]].append(name)
            return [names for names in alike.values() if names[1:] and set(names) - samples]

        def lead(names: list[str], decisions: int | None = None) -> SimilarBots:
            bots, stock = sorted(set(names) - samples), sorted(set(names) & samples)
            return SimilarBots("choices" if decisions else "code", bots, stock, decisions)

        def unexplained(marks: Mapping[str, object]) -> list[list[str]]:
            return [names for names in groups(marks) if len({code[name] for name in names}) > 1]

        first = self._measure(runner, sound, TRY_OUT)
        suspects = {name for names in unexplained(first) for name in names}
        second = self._measure(runner, [v for v in sound if v.name in suspects], SECOND_LOOK)
        self._home.write_cache(
            self._file.name, json.dumps([[k, *v] for k, v in self._known.items()])
        )
        alike = unexplained({name: (first[name], second[name]) for name in second})
        choices = (lead(names, first[names[0]][1] + second[names[0]][1]) for names in alike)
        return [*map(lead, groups(code)), *choices]

    def _key(self, version: Version, seeds: Sequence[str]) -> str:
        table = self._table
        facts = __version__, table.config, table.seats, seeds, version.hash, version.params
        return sha256(repr(facts).encode()).hexdigest()

    def _measure(
        self, runner: Runner, versions: Sequence[Version], seeds: Sequence[str]
    ) -> dict[str, tuple[str, int]]:
        """By name, for the bots that made any choice. Only what is not known yet is played."""
        keys = [self._key(version, seeds) for version in versions]

        def blocks() -> Iterator[Block]:
            for index, version in enumerate(versions):
                if keys[index] not in self._known and keys.index(keys[index]) == index:
                    with suppress(ArenaError):
                        contender = self._home.contender(version)
                        contender.program.locate()
                        yield self._table.block(index, contender, seeds)

        for block, result in play_blocks(runner, blocks()):
            if not isinstance(result, HostFailure):
                self._known[keys[block.number]] = _choices(result)
        return {
            version.name: self._known[key]
            for version, key in zip(versions, keys, strict=True)
            if key in self._known and self._known[key][1]
        }


def _choices(matches: Iterable[MatchResult]) -> tuple[str, int]:
    """A digest of what seat 0 chose, and the number of its decisions."""
    actions = [
        move["action"]
        for match in matches
        for played in match.record["rounds"]
        for move in played["moves"]
        if move["seat"] == 0 and not move.get("stand_in")
    ]
    return sha256(json.dumps(actions, sort_keys=True).encode()).hexdigest(), len(actions)
