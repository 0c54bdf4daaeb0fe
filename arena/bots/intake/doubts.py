"""What an author should hear about how an upload was read, even if the bot then plays."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from arena.bots.intake.convention import is_script
from arena.bots.intake.recoding import python_source
from arena.bots.intake.upload import Upload
from arena.model.decoding import is_text, skim_text
from arena.model.manifest import MANIFEST, script_line
from arena.model.source.trace import MAX_FILE_BYTES, is_inside
from arena.wording import some
from arena_protocol.text import printable

_CONFIGS = (".json", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".conf")
_WORD = re.compile(r"[\w.-]+")
_UPWARD_PATH = re.compile(r"\.\./[\w./-]+")


def keep_everything(script: str) -> str:
    return (
        f"To keep every file and name, put a {MANIFEST} at the top, with the line "
        f"{script_line(script)}."
    )


def garbled(files: dict[str, bytes]) -> list[str]:
    paths = [
        printable(path)
        for path, content in files.items()
        if is_script(path) and python_source(content) != content and not is_text(content)
    ]
    problem = "is not in an encoding that the arena knows, so some letters may be garbled"
    return [f"{some(paths, 3)} {problem}. Save it as UTF-8."] if paths else []


def other_players(chosen: str, others: Sequence[str]) -> Iterator[str]:
    if others:
        yield printable(
            f"{some(others, 3)} could be the bot too, and {chosen} won only by its name and place. "
            f"To choose, put a {MANIFEST} at the top, with a line such as {script_line(others[0])}."
        )


def missed_files(upload: Upload, script: str, root: str, skipped: Sequence[str]) -> Iterator[str]:
    """Those that the bot names and will not find. It may well play on without them, but worse."""
    left_out = [path for path in upload.files if not (is_inside(path, root) or is_script(path))]
    if not (is_script(script) and (left_out or skipped)):
        return
    modules = upload.trace(script).modules
    code = _text(upload, [path for path in upload.files if upload.located(path) in modules])
    configs = _text(
        upload, [path for path in upload.files if is_inside(path, root) and path.endswith(_CONFIGS)]
    )
    in_code = set(_WORD.findall(code.replace("load_dotenv", " .env ")))
    kept = {posixpath.basename(path) for path in upload.files if is_inside(path, root)}
    names = {word for word in {*in_code, *_WORD.findall(configs)} - kept if "." in word}
    places = {posixpath.normpath(f"{root}/{path}") for path in _UPWARD_PATH.findall(configs)}
    if named := [
        path for path in left_out if posixpath.basename(path) in names or _is_among(path, places)
    ]:
        yield printable(
            f"It names {some(named, 3)}, which was left out with all else outside {root}/. "
            + keep_everything(script)
        )
    if named := [path for path in skipped if posixpath.basename(path) in in_code]:
        yield printable(
            f"It names {some(named, 3)}, which was left out, as all hidden files, caches and "
            "virtual environments are. Rename it, if the bot needs it."
        )


def _text(upload: Upload, paths: list[str]) -> str:
    contents = (upload.files[path] for path in paths)
    return "\n".join(skim_text(each) for each in contents if len(each) <= MAX_FILE_BYTES)


def _is_among(path: str, places: set[str]) -> bool:
    return path in places or posixpath.dirname(path) in places
