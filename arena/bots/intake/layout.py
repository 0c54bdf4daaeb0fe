"""Turns a bot's files, as they were sent, into the snapshot that runs."""

import codecs
import io
import re
import tokenize
from collections.abc import Mapping

from arena.errors import BotRejected
from arena.model.decoding import decode_text, skim_text
from arena.model.manifest import MANIFEST, own_program, read_command
from arena.model.snapshot import SCRIPT, Snapshot, holds_word
from arena_leaderboard.text import printable

_NATIVE_PROGRAMS = (b"\x7fELF", b"\xcf\xfa\xed\xfe")  # Linux, macOS.
_CODING_LINE = re.compile(r"\A((?:.*\n)??[ \t]*#.*?coding[:=][ \t]*)[-\w.]+")


def python_snapshot(files: Mapping[str, bytes], script: str) -> Snapshot:
    source = _python_source(files[script], script)
    if not skim_text(source).strip():
        raise BotRejected(f"{printable(script)} is empty.")
    if b"\0" in source:
        raise BotRejected(f"{printable(script)} is not a Python script: it holds binary data.")
    laid_out: dict[str, bytes] = {}
    for path, content in files.items():
        if path == script:
            continue
        if path.lower().endswith(".py"):
            _add(laid_out, path[:-3] + ".py", _python_source(content, path))
        else:
            _add(laid_out, path, content)
    module = script.partition(".")[0]
    if f"{module}.py" != SCRIPT and any(
        holds_word(content, module) for path, content in laid_out.items() if path.endswith(".py")
    ):
        # Python also loads a second copy when a module imports the running script by name.
        _add(laid_out, f"{module}.py", source)
    _add(laid_out, SCRIPT, source)
    return _snapshot(laid_out, frozenset())


def command_snapshot(files: Mapping[str, bytes], manifest: str) -> Snapshot:
    """What is executable follows from the contents, since zips and Windows lose the bits."""
    program = own_program(read_command(files[manifest]), files)
    if program and files[program].startswith(b"MZ"):
        raise BotRejected(f"{printable(program)} is a Windows program. Build the bot for Linux.")
    laid_out = {MANIFEST: decode_text(files[manifest], MANIFEST, BotRejected).encode()}
    executables = {program} if program else set()
    for path, content in files.items():
        if path == manifest:
            continue
        if content.removeprefix(codecs.BOM_UTF8).startswith(b"#!"):
            content = _unix_script(content)
        if content.startswith((b"#!", *_NATIVE_PROGRAMS)):
            executables.add(path)
        _add(laid_out, path, _python_source(content, path) if path.endswith(".py") else content)
    return _snapshot(laid_out, frozenset(executables))


def _python_source(content: bytes, path: str) -> bytes:
    """Unchanged if Python can read it, and otherwise converted to UTF-8."""
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
        if b"\0" not in content and not encoding.lower().startswith(("utf-16", "utf-32", "puny")):
            content.decode(encoding)
            return content
    except (SyntaxError, ValueError, LookupError):
        pass
    text = decode_text(content, printable(path), BotRejected)
    return (_CODING_LINE.sub(r"\1utf-8", text[:500]) + text[500:]).encode()


def _unix_script(content: bytes) -> bytes:
    """The kernel cannot start a script whose first line has a BOM or ends in CRLF."""
    content = content.removeprefix(codecs.BOM_UTF8)
    from_windows = content.partition(b"\n")[0].endswith(b"\r")
    return content.replace(b"\r\n", b"\n") if from_windows else content


def _add(files: dict[str, bytes], path: str, content: bytes) -> None:
    if path in files:
        raise BotRejected(f"Two files would both be named {printable(path)}. Remove one.")
    files[path] = content


def _snapshot(files: dict[str, bytes], executables: frozenset[str]) -> Snapshot:
    try:
        return Snapshot(files, executables)
    except ValueError as error:
        raise BotRejected(f"The bot's files cannot be stored: {error}.") from None
