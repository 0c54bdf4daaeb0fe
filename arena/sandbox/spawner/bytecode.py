"""Compiles a bot's source once, in a confined child of its own, instead of once for each match."""

import marshal
import os
import sys
import warnings
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import NoReturn

import msgpack

from .startup import source_text

MAX_SOURCE_BYTES = 1 << 20


def compile_file(path: str) -> CodeType:
    with open(path, "rb", buffering=0) as source:
        return compile(source_text(source.read()), path, "exec", dont_inherit=True)


def compile_folder() -> NoReturn:
    """Write the bytecode of the files here to stdout. It runs none of them."""
    try:
        # A file with anything to complain about is left for the bot's process, and so its log.
        warnings.simplefilter("error")
        compiled, room = {}, MAX_SOURCE_BYTES
        for folder, _, names in os.walk(os.getcwd()):
            for path in (os.path.join(folder, name) for name in names if name.endswith(".py")):
                if (size := os.path.getsize(path)) <= room:
                    room -= size
                    with suppress(Exception):
                        compiled[path] = marshal.dumps(compile_file(path))
        sys.stdout.buffer.write(msgpack.packb(compiled, unicode_errors="surrogateescape"))
        sys.stdout.buffer.flush()
        os._exit(0)
    finally:
        os._exit(1)


def use_compiled(script: str, packed: bytes) -> CodeType:
    """The script's code. Imports of its modules will use what was compiled too."""
    compiled = msgpack.unpackb(packed, unicode_errors="surrogateescape") if packed else {}
    if compiled.keys() - {script}:
        from_source = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            ready = compiled.get(loader.path)
            return marshal.loads(ready) if ready else from_source(loader, name)

        setattr(SourceFileLoader, "get_code", get_code)  # noqa: B010 - mypy bars the assignment
    return marshal.loads(compiled[script]) if script in compiled else compile_file(script)
