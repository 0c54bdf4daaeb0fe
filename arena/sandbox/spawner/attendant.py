"""Changes modes, times and sizes for a bot, inside its scratch folder alone.

Landlock does not judge these calls, and a filter cannot read their paths. So the kernel holds each
one until an attendant has answered it. No such call goes on in the bot, which could change its
arguments after they were checked. Each bot's attendant is a process of its own, forked at its first
such call: what it reads of that bot then never reaches the memory that later bots inherit.
"""

import errno
import fcntl
import os
import select
import signal
import socket
import struct
from contextlib import suppress
from typing import BinaryIO, NoReturn

from . import linux
from .lookups import WATCHED, Lookups, path_argument
from .scratch import SCRATCH_BYTES

_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_CALL, _ANSWER = struct.Struct("QI4xi12x6q"), struct.Struct("QqiI")
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _PATH_MAX = -100, 0x100, 4096
_CONTINUE = 1
_OWN_DESCRIPTORS = b"/proc/self/fd/"  # How the C library changes a mode without following links.


class Attendants:
    """The spawner's side: it holds each bot's listener until that bot needs an attendant."""

    def __init__(self, calls: dict[str, str]) -> None:
        """`calls` has the names of the held calls by their numbers."""
        self._calls = {int(number): name for number, name in calls.items()}
        self._inbox, outbox = socket.socketpair(type=socket.SOCK_DGRAM)
        with outbox:
            os.dup2(outbox.fileno(), linux.HANDOVER, inheritable=False)
        self._poller = select.poll()
        self._poller.register(self._inbox, select.POLLIN)
        self._listeners: dict[int, int] = {}
        self._running: dict[int, int] = {}

    def serve_until_readable(self, channel: int, scratches: dict[int, str]) -> None:
        self._poller.register(channel, select.POLLIN)
        while True:
            ready = dict(self._poller.poll())
            for bot, listener in list(self._listeners.items()):
                if ready.get(listener, 0) & select.POLLIN:
                    self._start(bot, listener, scratches[bot])
                if listener in ready:
                    self._forget(bot)
            if self._inbox.fileno() in ready:
                name, (listener,), _, _ = socket.recv_fds(self._inbox, 16, 1)
                self._poller.register(listener, select.POLLIN)
                self._listeners[int(name)] = listener
                if int(name) not in scratches:
                    self._forget(int(name))
            elif channel in ready:
                return

    def dismiss(self, bot: int) -> None:
        self._forget(bot)
        if attendant := self._running.pop(bot, None):
            os.kill(attendant, signal.SIGKILL)
            os.waitpid(attendant, 0)

    def _forget(self, bot: int) -> None:
        if listener := self._listeners.pop(bot, None):
            self._poller.unregister(listener)
            os.close(listener)

    def _start(self, bot: int, listener: int, scratch: str) -> None:
        """If this fails, the call does: nothing that a bot asks for may end the spawner."""
        spawner = os.getpid()
        # Yama lets only an ancestor open its memory.
        with suppress(OSError), _memory_of(bot) as memory:
            if (attendant := os.fork()) == 0:
                try:
                    linux.close_all_but(listener, memory.fileno())
                    linux.die_with(spawner)
                    _Attendant(memory.fileno(), scratch).serve(listener, self._calls)
                finally:
                    os._exit(0)
            self._running[bot] = attendant


def _memory_of(bot: int) -> BinaryIO:
    """Where that is closed to us, its lookups must still go on."""
    try:
        return open(f"/proc/{bot}/mem", "rb", buffering=0)
    except PermissionError:
        return open(os.devnull, "rb", buffering=0)


class _Attendant:
    def __init__(self, memory: int, scratch: str) -> None:
        self._memory, self._scratch = memory, os.fsencode(scratch)
        self._top = os.open(scratch, os.O_PATH)
        self._thread, self._lookups = b"", Lookups(scratch)

    def serve(self, listener: int, names: dict[int, str]) -> NoReturn:
        poller = select.poll()
        poller.register(listener, select.POLLIN)
        while poller.poll()[0][1] & select.POLLIN:
            with suppress(FileNotFoundError, InterruptedError):  # A signal withdrew the call.
                call = bytearray(_CALL.size)
                fcntl.ioctl(listener, _RECEIVE, call)
                ticket, thread, number, *arguments = _CALL.unpack(call)
                self._thread, code = b"/proc/%d/" % thread, 0
                if number in WATCHED:  # The filter has allowed it, and Landlock will judge it.
                    self._overhear(WATCHED[number], arguments)
                    fcntl.ioctl(listener, _SEND, _ANSWER.pack(ticket, 0, 0, _CONTINUE))
                    continue
                try:
                    self._perform(names[number], *arguments[:4])
                except OSError as error:
                    code = error.errno or errno.EPERM
                fcntl.ioctl(listener, _SEND, _ANSWER.pack(ticket, 0, -code, 0))
        os._exit(0)

    def _overhear(self, name: str, arguments: list[int]) -> None:
        with suppress(OSError):
            if address := path_argument(name, arguments):
                path = self._read(address, _PATH_MAX).partition(b"\0")[0]
                self._lookups.hear(os.fsdecode(self._thread), os.fsdecode(path))

    def _perform(self, name: str, first: int, second: int, third: int, fourth: int) -> None:
        folder, path, value = _AT_FDCWD, first, second
        if name == "fchmod":
            folder, path = first, 0
        elif name in ("fchmodat", "utimensat"):
            folder, path, value = first, second, third
        follow = not (name == "utimensat" and fourth & _AT_SYMLINK_NOFOLLOW)
        target = self._open((folder + 2**31) % 2**32 - 2**31, path, follow)
        try:
            link = f"/proc/self/fd/{target}"  # The very file that was checked.
            if name == "utimensat":
                linux.set_times(link, self._read(value, 32).ljust(32, b"\0") if value else None)
            elif name != "truncate":
                os.chmod(link, value & 0o777)
            elif value <= SCRATCH_BYTES:
                os.truncate(link, value)
            else:
                raise OSError(errno.EFBIG, "past the limit that ftruncate has")
        finally:
            os.close(target)

    def _open(self, folder: int, address: int, follow: bool) -> int:
        """What the bot named, if that is in its scratch. No other path is even looked up."""
        start = self._thread + (b"cwd" if folder == _AT_FDCWD else b"fd/%d" % folder)
        if address:
            path, end, _ = self._read(address, _PATH_MAX).partition(b"\0")
            if not (path and end):
                raise OSError(errno.ENAMETOOLONG if path else errno.ENOENT, "no path")
            if not (number := path.removeprefix(_OWN_DESCRIPTORS)).isdigit() or number == path:
                whole = path if os.path.isabs(path) else os.path.join(os.readlink(start), path)
                return linux.open_beneath(self._top, self._inside(whole), follow=follow)
            start = self._thread + b"fd/" + number
        target = os.open(start, os.O_PATH)
        try:
            self._inside(os.readlink(b"/proc/self/fd/%d" % target))
        except OSError:
            os.close(target)
            raise
        return target

    def _inside(self, path: bytes) -> bytes:
        """The path from the scratch folder."""
        for spelling in (path + b"/", os.path.normpath(path) + b"/"):
            if spelling.startswith(self._scratch + b"/"):
                return b"." + spelling[len(self._scratch) : -1]
        raise OSError(errno.EPERM, "outside the scratch folder")

    def _read(self, address: int, size: int) -> bytes:
        return os.pread(self._memory, size, address)
