"""bot.toml, in which an author says how a bot starts and what is not part of it."""

import json
import posixpath
import shlex
from functools import cached_property
from typing import Self

from pydantic import field_validator, model_validator

from arena.errors import BotRejected, InvalidInput
from arena.model.snapshot import MANIFEST, plain_path
from arena.sandbox.compilers import COMPILERS
from arena.sandbox.program import PYTHONS
from arena.toml_tables import Table

MAX_PATTERNS = 20

_SHELL_OPERATORS = frozenset({"&&", "||", "|", ";", "&", "<", ">", ">>", "2>", "2>&1"})


class Manifest(Table):
    """Its paths start at its own folder."""

    script: str | None = None
    lang: str | None = None
    run: tuple[str, ...] | None = None
    exclude: frozenset[str] = frozenset()

    def excludes(self, path: str) -> bool:
        is_named = path in self.exclude or any(
            path.startswith(start) and path.endswith(end, len(start))
            for start, end in self._patterns
        )
        return is_named and path.lower() != MANIFEST

    @cached_property
    def _patterns(self) -> list[list[str]]:
        return [each.split("*") for each in self.exclude if "*" in each]

    @classmethod
    def advice_on_unknown(cls, key: str) -> str:
        own = " Keep the bot's own settings in a file of another name."
        return super().advice_on_unknown(key) or own

    @field_validator("script")
    @classmethod
    def _check_script(cls, script: str) -> str:
        if not (script.isprintable() and script.strip()):
            raise ValueError(f"script must be a path, written with /; it is {script!r:.80}.")
        return plain_path(script)

    @field_validator("lang", mode="before")
    @classmethod
    def _check_lang(cls, given: object) -> str:
        names = {each.title.lower(): lang for lang, each in COMPILERS.items()}
        lang = names.get(str(given).lower(), str(given).lower())
        if lang not in (*COMPILERS, PYTHONS[0]):
            raise ValueError(
                f"lang must be {', '.join(COMPILERS)} or {PYTHONS[0]}; it is {given!r:.80}. For "
                'another language give the command, such as run = ["node", "bot.js"].'
            )
        return lang

    @field_validator("run", mode="before")
    @classmethod
    def _check_run(cls, run: object) -> object:
        words = _split(run) if isinstance(run, str) else run
        if not (
            isinstance(words, list)
            and all(isinstance(word, str) and "\0" not in word for word in words)
            and words
            and words[0]
        ):
            raise ValueError(
                "run must be a command, as a string or a list of strings, "
                f'such as run = ["node", "bot.js"]; it is {run!r:.80}.'
            )
        if "\\" in words[0]:
            raise ValueError(f"run names {words[0]:.80}; write paths with /.")
        return words

    @field_validator("exclude", mode="before")
    @classmethod
    def _check_exclude(cls, given: object) -> frozenset[str]:
        """Patterns are kept simple, as each is tried on every file."""
        if not (isinstance(given, list) and all(isinstance(each, str) for each in given)):
            raise ValueError('exclude must be a list, such as exclude = ["data/raw", "*.pdf"].')
        paths = list(map(plain_path, given))
        for path in paths:
            if path.split("/")[0] in ("", ".", "..") or path.count("*") > 1:
                raise ValueError(
                    f"exclude has {path!r:.80}. Give a path below this file's folder, with at most "
                    'one *, such as "data/raw" or "*.pdf", which fits at any depth.'
                )
        if sum("*" in path for path in paths) > MAX_PATTERNS:
            raise ValueError(
                f"exclude may have {MAX_PATTERNS} items with a *. Name folders instead."
            )
        return frozenset(paths)

    @model_validator(mode="after")
    def _check_one_start(self) -> Self:
        if self.script and self.run:
            raise ValueError("It has both script and run. Keep one.")
        if self.lang and self.run:
            raise ValueError("It has both lang and run. To have the source built, keep only lang.")
        return self


def read_manifest(content: bytes) -> Manifest:
    try:
        return Manifest.read(content, MANIFEST)
    except InvalidInput as error:
        raise BotRejected(str(error)) from None


def is_manifest(path: str) -> bool:
    return posixpath.basename(path).lower() == MANIFEST


def script_line(script: str) -> str:
    return f"script = {json.dumps(script, ensure_ascii=False)}"


def _split(line: str) -> list[str]:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise ValueError(f"run is not a command: {str(error).lower()}.") from None
    for word in _SHELL_OPERATORS.intersection(words):
        raise ValueError(
            f'run holds "{word}", but it is one command, started without a shell. '
            "To have its source built, leave run out."
        )
    return words
