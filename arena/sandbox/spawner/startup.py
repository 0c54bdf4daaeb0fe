"""Sets Python up for a bot's script, as its author's own command would have."""

import codecs
import os
import re
import sys
from contextlib import suppress
from importlib import machinery
from importlib.util import decode_source
from types import CodeType, ModuleType
from typing import Any, NamedTuple

_MARKS = {
    **dict.fromkeys((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    **dict.fromkeys((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
    codecs.BOM_UTF8: "utf-8-sig",
}
# Decoding these takes quadratic time.
_SLOW_CODING = re.compile(rb"(?i)(.*\n)?.*?coding[:=][ \t]*[-_.]*(punycode|idna)")


class Startup(NamedTuple):
    """Its folders are relative to the bot's own. The defaults are those of `python SCRIPT`."""

    calls_run: bool = False
    """Whether it leaves the pipes to the SDK."""
    cwd: str = ""
    import_first: tuple[str, ...] = ()
    import_last: tuple[str, ...] = ()
    package: str = ""
    lenient: bool = False
    """Whether it has modules that Python would not import as they were saved."""

    def first_on_path(self, script: str) -> tuple[str, ...]:
        """With no path of its own, the script's folder."""
        has_own = self.import_first or self.import_last
        return self.import_first if has_own else (os.path.dirname(script),)


def _decoded(data: bytes) -> str | None:
    with suppress(SyntaxError, ValueError, LookupError):
        return None if _SLOW_CODING.match(data) else decode_source(data)
    return None


def python_can_read(data: bytes) -> bool:
    return _decoded(data) is not None


def source_text(data: bytes) -> str:
    """As Python decodes it. What Python refuses goes by its mark, or else is Windows-1252."""
    marked = next((codec for mark, codec in _MARKS.items() if data.startswith(mark)), "cp1252")
    return _decoded(data) or data.decode(marked, "replace")


class _LenientLoader(machinery.SourceFileLoader):
    def source_to_code(self, data: Any, path: Any) -> CodeType:  # type: ignore[override]
        return compile(source_text(data), path, "exec", dont_inherit=True)


def enter(argv: list[str], startup: Startup) -> ModuleType:
    """From the bot's folder. Returns a new `__main__`, for the script to run in."""
    path = os.path.abspath(argv[0])
    sys.path[:0] = map(os.path.abspath, startup.first_on_path(path))
    sys.path += map(os.path.abspath, startup.import_last)
    sys.argv = list(argv)
    if startup.lenient:
        native = machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES
        sources = _LenientLoader, [".py", ".PY"]
        compiled = machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES
        sys.path_hooks.insert(0, machinery.FileFinder.path_hook(native, sources, compiled))
    if startup.cwd:
        os.chdir(startup.cwd)
        sys.argv[0] = os.path.relpath(path)
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = path
    if startup.package:
        stem = os.path.splitext(os.path.basename(path))[0]
        main.__spec__ = machinery.ModuleSpec(f"{startup.package}.{stem}", None, origin=path)
        main.__package__ = startup.package
    return main
