"""Turns a bot's files, as they were sent, into the snapshot that runs."""

import codecs
from collections.abc import Mapping

from arena.bots.intake.recoding import module_path, python_source, stored_text, unix_script
from arena.errors import BotRejected
from arena.model.decoding import skim_text
from arena.model.manifest import MANIFEST, own_program, read_manifest
from arena.model.snapshot import SCRIPT, Snapshot, holds_word
from arena_protocol.text import printable

_NATIVE_PROGRAMS = (b"\x7fELF", b"\xcf\xfa\xed\xfe")  # Linux, macOS.


def flat_snapshot(files: Mapping[str, bytes], script: str) -> Snapshot:
    """`files` is the script's own folder. The script becomes bot.py."""
    source = _script_source(files, script)
    laid_out = _python_files(files, script)
    module = script.partition(".")[0]
    if f"{module}.py" != SCRIPT and any(
        holds_word(content, module) for path, content in laid_out.items() if path.endswith(".py")
    ):
        # Python also loads a second copy when a module imports the running script by name.
        _add(laid_out, f"{module}.py", source)
    _add(laid_out, SCRIPT, source)
    return _snapshot(laid_out, frozenset())


def project_snapshot(files: Mapping[str, bytes], script: str, manifest: bytes) -> Snapshot:
    """Every file keeps its place and its name."""
    laid_out = _python_files(files, script)
    laid_out = {path: content for path, content in laid_out.items() if path.lower() != MANIFEST}
    _add(laid_out, module_path(script), _script_source(files, script))
    return _snapshot(laid_out | {MANIFEST: manifest}, frozenset())


def command_snapshot(files: Mapping[str, bytes], manifest: str) -> Snapshot:
    """What is executable follows from the contents, since zips and Windows lose the bits."""
    laid_out = {MANIFEST: stored_text(files[manifest]).encode()}
    program = own_program(read_manifest(laid_out[MANIFEST]).command, files)
    if program and files[program].startswith(b"MZ"):
        raise BotRejected(f"{printable(program)} is a Windows program. Build the bot for Linux.")
    executables = {program} if program else set()
    for path, content in files.items():
        if path == manifest:
            continue
        if content.removeprefix(codecs.BOM_UTF8).startswith(b"#!"):
            content = unix_script(content)
        if content.startswith((b"#!", *_NATIVE_PROGRAMS)):
            executables.add(path)
        _add(laid_out, path, python_source(content) if path.endswith(".py") else content)
    return _snapshot(laid_out, frozenset(executables))


def _script_source(files: Mapping[str, bytes], script: str) -> bytes:
    source = python_source(files[script])
    if not skim_text(source).strip():
        raise BotRejected(f"{printable(script)} is empty.")
    if b"\0" in source:
        raise BotRejected(f"{printable(script)} is not a Python script: it holds binary data.")
    return source


def _python_files(files: Mapping[str, bytes], but: str) -> dict[str, bytes]:
    laid_out: dict[str, bytes] = {}
    for path, content in files.items():
        if path != but:
            name = module_path(path)
            _add(laid_out, name, python_source(content) if name.endswith(".py") else content)
    return laid_out


def _add(files: dict[str, bytes], path: str, content: bytes) -> None:
    if path in files:
        raise BotRejected(f"Two files would both be named {printable(path)}. Remove one.")
    files[path] = content


def _snapshot(files: dict[str, bytes], executables: frozenset[str]) -> Snapshot:
    try:
        return Snapshot(files, executables)
    except ValueError as error:
        raise BotRejected(f"The bot's files cannot be stored: {error}.") from None
