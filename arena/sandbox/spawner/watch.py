"""In a try-out, reports the files that a Python bot misses, and its imports that fail.

It wraps the functions that look for them. An audit hook would not see `stat` or any outcome, and
would slow down `id` and `deepcopy`. Each report is one write to the log's pipe, from which the
arena takes it out again. The bot can forge or silence reports, and so fool only its own author.
"""

import builtins
import errno
import io
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import update_wrapper
from types import FrameType, MethodType
from typing import Any

MARK = b"\0arena-miss"
MOST_OF_A_KIND, MOST_CHARS = 30, 200

_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.EACCES)
_SYSTEM = ("proc", "sys", "dev", "etc", "usr", "lib", "lib64", "bin", "sbin", "run", ".dockerenv")
_MOST_REMEMBERED = 5000

Arguments = tuple[Any, ...]
Hear = Callable[[FrameType, Arguments, dict[str, Any], Any], Any]
"""Gets the caller's frame, the arguments, and the result or the error. It may replace a result."""


class _Watched:
    """Stands for a function. A built-in one must not become a method in a class."""

    def __init__(self, function: Any, hear: Hear) -> None:
        update_wrapper(self, function)
        self._function, self._hear = function, hear

    def __call__(self, /, *given: Any, **named: Any) -> Any:
        try:
            result = self._function(*given, **named)
        except Exception as error:
            with suppress(Exception):
                self._hear(sys._getframe(1), given, named, error)
            # The bot's tracebacks are then as in any match.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        try:
            other = self._hear(sys._getframe(1), given, named, result)
        except Exception:
            return result
        return result if other is None else other

    def __get__(self, instance: object, owner: object = None) -> Any:
        is_method = instance is not None and hasattr(self._function, "__get__")
        return MethodType(self, instance) if is_method else self

    # For such tests as `os.stat in os.supports_fd`.
    def __eq__(self, other: object) -> bool:
        return other is self or other is self._function

    def __hash__(self) -> int:
        return hash(self._function)

    def __reduce__(self) -> str:
        return str(vars(self)["__qualname__"])

    def __deepcopy__(self, _: object) -> "_Watched":
        return self


def _wrap(module: Any, path: str, hear: Hear) -> None:
    *owners, name = path.split(".")
    home = module.__name__
    for owner in owners:
        module = getattr(module, owner)
    watched = _Watched(getattr(module, name), hear)
    vars(watched).update(__module__=home, __qualname__=path)  # Where pickle will look for it.
    setattr(module, name, watched)


class Watch:
    """Make it in the bot's folder, before the bot's first line."""

    def __init__(self, log: int) -> None:
        self._log, self._top = log, os.getcwd() + "/"
        self._scratch = os.environ["TMPDIR"] + "/"
        self._missed: dict[str, dict[str, str]] = {"file": {}, "probe": {}, "module": {}}
        """By kind: what was asked for, and the name by which finding something else settles it."""
        self._found: set[str] = set()
        self._last_error: object = None
        # Wrapped only once the bot imports them. The last three open files in native code.
        self._later: dict[str, dict[str, Hear]] = {
            "glob": dict.fromkeys(("glob", "iglob"), self._globbed),
            "pathlib": dict.fromkeys(("Path.glob", "Path.rglob"), self._globbed_in_folder),
            "importlib": {"import_module": self._imported},
            "importlib.util": {"find_spec": self._looked_up},
            "ctypes": {"CDLL.__init__": self._loaded},
            "onnxruntime": {"InferenceSession.__init__": self._loaded},
            "sqlite3": {"connect": self._loaded},
        }

    def start(self) -> None:
        _wrap(builtins, "open", self._opened)
        vars(io)["open"] = builtins.open
        _wrap(os, "open", self._opened)
        for name in ("stat", "listdir", "scandir", "chdir"):
            _wrap(os, name, self._looked)
        for name in ("access", "path.lexists"):
            _wrap(os, name, self._asked)
        _wrap(os, "mkdir", self._made)
        _wrap(builtins, "__import__", self._imported)

    def _made(self, _: FrameType, given: Arguments, *__: object) -> None:
        """It asked for this folder only in order to write there."""
        self._settle(_name(os.fsdecode(given[0])), "file")

    def _opened(
        self, caller: FrameType, given: Arguments, named: dict[str, Any], outcome: Any
    ) -> None:
        mode = given[1] if given[1:] else named.get("mode", named.get("flags", "r"))
        creates = mode & os.O_CREAT if isinstance(mode, int) else "r" not in mode
        if not (creates and isinstance(outcome, Exception)):
            self._looked(caller, given, named, outcome)

    def _asked(
        self, caller: FrameType, given: Arguments, named: dict[str, Any], outcome: Any
    ) -> None:
        if not (given[1:] and given[1] & (os.W_OK | os.X_OK)):
            self._looked(caller, given, named, outcome or FileNotFoundError(errno.ENOENT, ""))

    def _looked(
        self, caller: FrameType, given: Arguments, named: dict[str, Any], outcome: Any
    ) -> None:
        path = os.fsdecode(given[0] if given else named.get("file") or named["path"])
        if named.get("dir_fd") is not None:
            return
        if not isinstance(outcome, Exception):
            self._note_found(os.path.abspath(path))
        elif getattr(outcome, "errno", None) in _ABSENT:
            self._last_error = id(outcome), str(outcome)
            self._note_missed(path, is_named=self._was_named(path, caller))

    def _loaded(self, caller: FrameType, given: Arguments, _: object, outcome: Any) -> None:
        path = os.fsdecode(next(each for each in given if isinstance(each, str | os.PathLike)))
        if self._is_own(caller):
            path = path[5:].partition("?")[0] if path.startswith("file:") else path
            if not isinstance(outcome, Exception):
                self._note_found(os.path.abspath(path))
            elif not os.path.exists(path):
                self._note_missed(path, is_named=True)

    def _globbed(
        self, caller: FrameType, given: Arguments, named: dict[str, Any], outcome: Any
    ) -> Iterator[Any] | None:
        if not self._is_own(caller) or isinstance(outcome, Exception):
            return None
        pattern = os.path.join(named.get("root_dir") or "", given[0])

        def matches() -> Iterator[Any]:
            is_empty = True
            for match in outcome:
                is_empty = False
                yield match
            if is_empty:
                self._note_missed(pattern, is_named=True)

        if outcome == []:
            self._note_missed(pattern, is_named=True)
        return None if isinstance(outcome, list) else matches()

    def _globbed_in_folder(
        self, caller: FrameType, given: Arguments, _: object, outcome: Any
    ) -> Iterator[Any] | None:
        return self._globbed(caller, (str(given[0] / given[1]),), {}, outcome)

    def _is_own(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        return file.startswith(self._top) or not file.startswith(("/", "<"))

    def _was_named(self, path: str, caller: FrameType) -> bool:
        """Whether the bot's own code gave this name. Libraries try much that they can spare."""
        called, frame = None, caller
        while not self._is_own(frame):
            if frame.f_back is None or frame.f_code.co_name in ("resolve", "makedirs", "mkdir"):
                return False
            called, frame = frame, frame.f_back
        if called is None:
            return True
        code, values = called.f_code, called.f_locals
        # With room for *args and **kwargs, which are all that a decorator has.
        stars = (code.co_flags >> 2 & 3).bit_count()
        arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + stars]
        for name in arguments:
            value: Any = values.get(name)
            value = [*value.values()] if type(value) is dict else value
            for each in value[:20] if type(value) in (list, tuple) else [value]:
                if isinstance(each, str | os.PathLike) and _name(os.fsdecode(each)) == _name(path):
                    return True
        return False

    def _note_found(self, whole: str) -> None:
        """A bot may try several places for one file. It has missed nothing if one of them works."""
        if whole.startswith(self._scratch):
            self._settle("~/" + whole.removeprefix(self._scratch), "probe")
        elif whole.startswith(self._top):
            if len(self._found) < _MOST_REMEMBERED:
                self._found.add(whole.removeprefix(self._top).casefold())
            self._settle(_name(whole), "file", "probe")

    def _note_missed(self, asked: str, *, is_named: bool) -> None:
        whole, beside = os.path.abspath(asked), os.path.dirname(self._top[:-1]) + "/"
        if whole.startswith(self._scratch):  # It is also the bot's home, as in ~/model.pkl.
            if not is_named:
                return
            asked = path = "~/" + whole.removeprefix(self._scratch)
            is_named = False
        elif whole.startswith(beside) or not os.path.isabs(asked):
            path = os.path.relpath(whole, self._top)
            asked = path if os.path.isabs(asked) and "\\" not in asked else asked
        elif is_named and whole.split("/")[1] not in _SYSTEM:
            path = whole
        else:
            return
        asked, kind = asked.replace(self._top, ""), "file" if is_named else "probe"
        if not asked or asked in self._missed[kind]:
            return
        ending = "/" + path.replace("\\", "/").casefold().lstrip("./")
        others = (f"/{each}" for each in [*self._found] if each.endswith(_name(path)))
        if not any(ending.endswith(each) or each.endswith(ending) for each in others):
            self._report(kind, asked, _name(path), path)

    def _imported(
        self, caller: FrameType, given: Arguments, named: dict[str, Any], outcome: Any
    ) -> None:
        if not self._is_own(caller):
            return
        module, taken = given[0], given[3] or () if given[3:] else ()
        if isinstance(outcome, Exception):
            if self._last_error == (id(outcome), str(outcome)):  # It is passing through.
                return
            self._last_error = id(outcome), str(outcome)
            asked, why = "." * sum(given[4:5]) + module, f"{type(outcome).__name__}: {outcome}"
            if isinstance(outcome, ModuleNotFoundError) and outcome.name:
                is_colab = "colab" in (*module.split("."), *taken)  # `google` may be absent too.
                asked, why = "google.colab" if is_colab else outcome.name, ""
            last = (module or "".join(taken[:1])).rpartition(".")[2]
            self._report("module", asked, last, why.replace(self._top, ""))
            return
        # As in `try: from . import x`, and then `except ImportError: import x`.
        for name in (module.rpartition(".")[2], *taken) if self._missed["module"] else ():
            self._settle(name, "module")
        # The statement itself is about to raise this one.
        for name in taken if type(taken) is tuple and taken != ("*",) else ():
            if not (hasattr(outcome, name) or f"{outcome.__name__}.{name}" in sys.modules):
                self._report("module", outcome.__name__, name, f"cannot import name {name!r}")
        for name in [each for each in self._later if each in sys.modules]:
            # One that is still being imported does not have its functions yet.
            if not getattr(sys.modules[name].__spec__, "_initializing", False):
                for path, hear in self._later.pop(name).items():
                    _wrap(sys.modules[name], path, hear)

    def _looked_up(self, caller: FrameType, given: Arguments, _: object, outcome: Any) -> None:
        if self._is_own(caller) and (outcome is None or isinstance(outcome, ImportError)):
            self._report("module", given[0], given[0].rpartition(".")[2], "")

    def _report(self, kind: str, asked: str, name: str, detail: str) -> None:
        missed = self._missed[kind]
        if asked not in missed and len(missed) < MOST_OF_A_KIND:
            missed[asked] = name
            report(self._log, kind, asked, detail)

    def _settle(self, name: str, *kinds: str) -> None:
        for kind in kinds:
            for asked, own in [*self._missed[kind].items()]:
                if name in (asked, own) and self._missed[kind].pop(asked, None) is not None:
                    report(self._log, kind, asked, None)


def report(log: int, *fields: str | None) -> None:
    """Short enough for a pipe to keep it in one piece."""
    text = json.dumps([each and each[:MOST_CHARS] for each in fields], ensure_ascii=False)
    with suppress(OSError):
        os.write(log, MARK + text.encode(errors="replace") + b"\n")


def _name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2].casefold()
