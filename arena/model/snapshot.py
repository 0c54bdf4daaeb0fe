"""A bot's files, frozen, the hash that identifies them, and how they start."""

import hashlib
import json
import posixpath
import re
import unicodedata
import zlib
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import Any

import msgpack

from arena.sandbox.program import PYTHONS
from arena.sandbox.spawner.startup import Startup

SCRIPT, MANIFEST = "bot.py", "bot.toml"

MEGABYTE = 1024 * 1024
MAX_BYTES = 64 * MEGABYTE
MAX_FILES = 5000
MAX_DEPTH = 32
MAX_PATH_BYTES = 512
MAX_ARCHIVE_BYTES = 512 * MEGABYTE
"""With room for what is left out, such as a stray virtual environment."""

_HASH_PREFIX = b"arena snapshot 1\n"
_PACK_FORMAT = 1
_MAX_UNPACKED_BYTES = 3 * MAX_BYTES  # A stored snapshot may be over the limit on an upload.
_FORBIDDEN_IN_PATHS = re.compile(r"[\x00-\x1f\x7f\\\ud800-\udfff]")


@dataclass(frozen=True)
class Start:
    """How a snapshot is run. It is decided when the files arrive, and stored."""

    command: tuple[str, ...] = ("python", SCRIPT)
    startup: Startup = Startup()  # noqa: RUF009 - a tuple
    uses_sdk: bool = False
    uses_numpy: bool = False
    imports: tuple[str, ...] = ()
    """What it asks for from outside its own files, such as `sklearn.tree`."""
    lang: str = ""
    """The compiled language, if the arena builds it."""
    main: str = ""
    """And then its file with the main function."""

    @property
    def script(self) -> str:
        """Empty, unless it is a Python bot."""
        is_python = self.command[0] in PYTHONS and self.command[1:]
        return posixpath.normpath(self.command[1]) if is_python else ""

    def to_json(self) -> str:
        return json.dumps(astuple(self))

    @staticmethod
    def seal(digest: str, text: str) -> str:
        """Ties a stored start to its snapshot, so that a change to either shows."""
        return hashlib.sha256(f"{digest}{text}".encode(errors="replace")).hexdigest()

    @classmethod
    def from_json(cls, text: str) -> "Start":
        def frozen(value: Any) -> Any:
            return tuple(map(frozen, value)) if isinstance(value, list) else value

        command, startup, *rest = frozen(json.loads(text))
        return cls(command, Startup(*startup), *rest)


@dataclass(frozen=True)
class Snapshot:
    """Contents by relative POSIX path. Raises ValueError for a path that is unsafe to write."""

    files: Mapping[str, bytes]
    executables: frozenset[str] = frozenset()
    """The programs of a bot with a `run` command, and the file that `--entry` chose."""
    start: Start = field(default=Start(), compare=False)
    """It follows from the rest, so it is no part of the hash, and a better reading of the same
    files makes no new version."""

    def __post_init__(self) -> None:
        for path in self.files:
            if problem := path_problem(path):
                raise ValueError(f"the path {path!r} {problem}")
            folder = path
            while folder := folder.rpartition("/")[0]:
                if folder in self.files:
                    raise ValueError(f"{folder!r} is both a file and a folder")
        if strays := self.executables - self.files.keys():
            raise ValueError(f"the executable {min(strays)!r} is not among the files")
        object.__setattr__(self, "files", MappingProxyType(dict(sorted(self.files.items()))))

    def __hash__(self) -> int:
        return hash(self.hash)

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot, (dict(self.files), self.executables, self.start)

    def __repr__(self) -> str:
        return f"<Snapshot {self.hash[:12]} of {list(self.files)}>"

    @cached_property
    def hash(self) -> str:
        """SHA-256 of the files in order of path. Homes and records keep it: never change it."""
        digest = hashlib.sha256(_HASH_PREFIX)
        for path, content in self.files.items():
            digest.update(b"x" if path in self.executables else b"-")
            for part in (path.encode(), content):
                digest.update(len(part).to_bytes(8, "big"))
                digest.update(part)
        return digest.hexdigest()

    def pack(self) -> bytes:
        """The files alone."""
        rows = [(path, content, path in self.executables) for path, content in self.files.items()]
        return zlib.compress(msgpack.packb([_PACK_FORMAT, rows]))

    @classmethod
    def unpack(cls, packed: bytes) -> "Snapshot":
        """The inverse of `pack`. Raises ValueError for anything that it could not have made."""
        inflater = zlib.decompressobj()
        try:
            plain = inflater.decompress(packed, _MAX_UNPACKED_BYTES)
            if not inflater.eof or inflater.unused_data:
                raise ValueError("it has the wrong length")
            return cls._from_rows(msgpack.unpackb(plain))
        except (zlib.error, msgpack.UnpackException, ValueError) as error:
            raise ValueError(f"The snapshot is damaged: {error}.") from None

    @classmethod
    def _from_rows(cls, document: object) -> "Snapshot":
        match document:
            case [int(version), list(rows)] if version == _PACK_FORMAT:
                pass
            case _:
                raise ValueError("its format is unknown")
        files: dict[str, bytes] = {}
        executables = set()
        for row in rows:
            match row:
                case [str(path), bytes(content), bool(executable)] if path not in files:
                    files[path] = content
                    if executable:
                        executables.add(path)
                case _:
                    raise ValueError("a file is malformed or repeated")
        return cls(files, frozenset(executables))


@dataclass(frozen=True)
class Built:
    """What a compiler made of a snapshot. It is stored and sent as one more snapshot."""

    FACTS = "built.json"

    snapshot: Snapshot

    @property
    def compiler(self) -> str:
        return str(json.loads(self.snapshot.files[self.FACTS])["compiler"])

    @property
    def needs(self) -> str:
        """A processor, such as `x86_64`, or a least version, such as `Java 17`."""
        return str(json.loads(self.snapshot.files[self.FACTS])["needs"])


def path_problem(path: str) -> str | None:
    """Why a snapshot cannot hold this path, as the end of a sentence."""
    parts = path.split("/")
    if path.startswith("/") or ".." in parts or re.match(r"[A-Za-z]:(/|$)", path):
        return "leads outside the bot's folder"
    if "" in parts or "." in parts:
        return "is not a plain relative path"
    if _FORBIDDEN_IN_PATHS.search(path):
        return "holds a backslash or a control character"
    if len(parts) > MAX_DEPTH:
        return f"is nested deeper than the limit of {MAX_DEPTH} folders"
    if len(path.encode()) > MAX_PATH_BYTES or any(len(part.encode()) > 255 for part in parts):
        return f"is longer than the limit of {MAX_PATH_BYTES} bytes, or 255 for one name"
    return None


def plain_path(typed: str) -> str:
    """A path as a snapshot spells it."""
    return unicodedata.normalize("NFC", posixpath.normpath(typed.replace("\\", "/")))


def ancestors(path: str) -> list[str]:
    """Its folder, and each above that, up to the top, which is ""."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in reversed(range(len(parts)))]


def is_inside(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")
