"""One confined process, as the arena holds it."""

import errno
import os
import select
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from arena.errors import HostFailure
from arena.sandbox.resource_usage import Reading, ResourceUsage
from arena.sandbox.spawner.child import CONFINED
from arena.sandbox.spawner.scratch import SCRATCH_BYTES, SCRATCH_FILES

MAX_THREADS = 64
_LOOK_MS = 5
# What a bot can bring about in its own folder: by a mode, by nesting, or by a loop of links.
_HIDING = (errno.EACCES, errno.ENAMETOOLONG, errno.ELOOP)


@dataclass(frozen=True)
class Exit:
    code: int
    """Negative for a signal."""
    peak_kb: int


@dataclass
class Process:
    """Its pipes do not block. `close` kills and reaps it."""

    pid: int
    stdin: int
    stdout: int
    stderr: int
    usage: ResourceUsage
    memory_mb: int
    polled_scratch: str | None
    control: socket.socket
    reap: Callable[[int], Exit]
    folder: str
    """Where it runs: its snapshot or, with no sandbox, a copy of that."""
    held: ExitStack
    """What must last as long as it does."""
    exit: Exit | None = None
    paused: bool = False

    def block_until_confined(self) -> None:
        """Wait until the bot's own code is about to run. Until then, any failure is the host's."""
        with self.control:
            try:
                word = self.control.recv(4096)
            except ConnectionError:
                word = b""
        if word != CONFINED:
            reason = word.decode(errors="replace") or "its process died"
            raise HostFailure(f"could not start a bot: {reason}")

    def run_to_end(
        self, quiet_ms: int, max_bytes: int = 1 << 20, *, capped: bool = False
    ) -> tuple[Exit | None, bytes, bytes]:
        """For the arena's own programs: the exit, stdout and stderr.

        The exit is None for one that stalled, wrote too much or, if `capped`, passed a cap.
        """
        try:
            self.block_until_confined()
            self.close_stdin()
            written = {self.stdout: bytearray(), self.stderr: bytearray()}
            poller, open_pipes, quiet = select.poll(), len(written), 0
            for pipe in written:
                poller.register(pipe, select.POLLIN)
            ended = None
            # Counted in short waits: a suspended arena keeps its patience, and is seen to be alive.
            while quiet <= quiet_ms and sum(map(len, written.values())) <= max_bytes:
                if not open_pipes and self.usage.read().exited:  # They close a moment earlier.
                    ended = self.kill()
                    break
                wait_ms = _LOOK_MS if open_pipes else 1
                quiet += wait_ms
                for pipe, _ in poller.poll(wait_ms):
                    if not (chunk := os.read(pipe, 1 << 20)):
                        poller.unregister(pipe)
                        open_pipes -= 1
                    written[pipe] += chunk
                    quiet = 0
                if capped and self.breach(self.usage.read()):
                    break
            return ended, bytes(written[self.stdout]), bytes(written[self.stderr])
        finally:
            self.close()

    def pause(self) -> None:
        if not self.paused:
            self.paused = True
            os.kill(self.pid, signal.SIGSTOP)

    def resume(self) -> None:
        self.paused = False
        os.kill(self.pid, signal.SIGCONT)

    def breach(self, reading: Reading) -> str | None:
        """The cap that it has passed, if any."""
        if reading.peak_kb > self.memory_mb << 10:
            return f"used {-(-reading.peak_kb >> 10):,} MB; the limit is {self.memory_mb:,} MB"
        if reading.threads > MAX_THREADS:
            return f"ran {reading.threads:,} threads; the limit is {MAX_THREADS}"
        if self.polled_scratch and not self._scratch_fits(self.polled_scratch):
            return (
                f"overfilled its scratch folder, or hid part of it; the limit is "
                f"{SCRATCH_BYTES >> 20} MB in {SCRATCH_FILES} files"
            )
        return None

    def _scratch_fits(self, top: str) -> bool:
        folders = [top]
        try:
            sizes = [facts.st_size for facts in self.usage.deleted_files()]
            while folders and len(sizes) <= SCRATCH_FILES:
                with suppress(FileNotFoundError, NotADirectoryError):  # The bot is still at work.
                    with os.scandir(folders.pop()) as listing:
                        entries = list(listing)
                    for entry in entries:
                        with suppress(FileNotFoundError):
                            sizes.append(entry.stat(follow_symlinks=False).st_size)
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
        except OSError as error:
            if error.errno in _HIDING:
                return False
            raise HostFailure(f"a bot's scratch folder could not be measured ({error})") from error
        return len(sizes) <= SCRATCH_FILES and sum(sizes) <= SCRATCH_BYTES

    def close_stdin(self) -> None:
        if self.stdin >= 0:
            os.close(self.stdin)
            self.stdin = -1

    def kill(self) -> Exit:
        """Kill and reap it. What it wrote can still be read."""
        if self.exit is None:
            self.exit = self.reap(self.pid)
        return self.exit

    def close(self) -> None:
        try:
            self.kill()
        finally:
            self.close_stdin()
            self.control.close()
            os.close(self.stdout)
            os.close(self.stderr)
            self.held.close()
