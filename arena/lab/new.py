"""First bots. A language's folder has files for any game, and each game's own replace those."""

import os
from dataclasses import dataclass
from pathlib import Path

from arena.errors import InvalidInput
from arena.model.snapshot import MANIFEST
from arena.model.values import Detailed, Value
from arena.sandbox.compilers import COMPILERS
from arena.wording import as_path
from arena.workspace import Workspace
from arena_protocol.games import GAME_NAMES, load_game
from arena_protocol.options import OptionError, suggestion

SUFFIXES = {"python": ".py", "js": ".js"} | {lang: x.suffixes[0] for lang, x in COMPILERS.items()}

_SCRIPT = "bot.py"
TEMPLATES = Path(__file__).with_name("starter_files")


@dataclass(frozen=True)
class Starter(Value, Detailed[dict[str, str]]):
    """Its detail is the commands to run next, with their purposes."""

    path: Path
    game: str
    lang: str
    files: list[Path]

    @property
    def to_edit(self) -> Path:
        own = f"bot{SUFFIXES[self.lang]}"
        return next((path for path in self.files if path.name.lower() == own), self.path)


def new_bot(space: Workspace, path: Path, game: str | None, language: str | None) -> Starter:
    game, language = load_game(game or space.settings.game).name, choose_language(path, language)
    bot, files = write_starter(path, language, game)
    where, other_game = as_path(bot), ("--game", game) * (game != space.settings.game)
    steps = {}
    for words, purpose in (
        (("check", where), "rehearse it under the real limits"),
        (("submit", where), "enrol it"),
        (("tournament",), "rank it against the others"),
    ):
        steps[space.command(*words, *other_game, with_settings=True)] = purpose
    return Starter(bot, game, language, files)._with(steps)


def starter_files(language: str, game: str) -> dict[str, bytes]:
    return {
        path.name: path.read_bytes()
        for layer in ("any", game if game in GAME_NAMES else "any")
        for path in sorted((TEMPLATES / language / layer).glob("*"))
        if path.is_file()
    }


def choose_language(path: Path, given: str | None) -> str:
    suffix = path.suffix.lower()
    implied = next((name for name in SUFFIXES if SUFFIXES[name] == suffix), None)
    allowed = ", ".join(SUFFIXES)
    if given is None:
        if implied is None and suffix[1:].isalpha() and not path.is_dir():
            raise OptionError(
                f"There is no starter for {suffix} files. For a folder of that name, "
                f"pass --lang with one of {allowed}."
            )
        return implied or "python"
    language = given.casefold()
    if language not in SUFFIXES:
        raise OptionError(
            f"Unknown language {given!r}. Allowed: {allowed}.{suggestion(given, SUFFIXES)}"
        )
    if implied not in (None, language):
        raise OptionError(f"{path} ends in {suffix}, which does not go with --lang {language}.")
    return language


def write_starter(path: Path, language: str, game: str) -> tuple[Path, list[Path]]:
    """Returns the bot's path and its files. A starter of several files is always a folder."""
    files = starter_files(language, game)
    names_a_file = path.suffix.lower() == SUFFIXES[language]
    if names_a_file and len(files) == 1:
        targets, rivals = {path: files[_SCRIPT]}, []
    else:
        path = path.with_suffix("") if names_a_file else path
        targets = {path / name: content for name, content in files.items()}
        rivals = [path / _SCRIPT, path / MANIFEST, *([] if path.is_dir() else [path])]
    return path, write_new(targets, rivals)


def write_new(targets: dict[Path, bytes], rivals: list[Path]) -> list[Path]:
    """Writes nothing if any of the targets or their `rivals` exists."""
    for taken in filter(os.path.lexists, [*targets, *rivals]):
        raise InvalidInput(f"{taken} already exists, so nothing was written. Choose another path.")
    for target, content in targets.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            file.write(content)
    return list(targets)
