"""One bot's conversation, clock and log, and why its process ended."""

import os
import random
import re
import resource
import select
import signal
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic
from typing import Any, Protocol

import msgpack
import trio

import arena_protocol
from arena.errors import HostFailure
from arena.model.misses import NEVER_READY, Miss, Misses
from arena.sandbox.launcher import Sandbox
from arena.sandbox.process import Exit, Process
from arena.sandbox.program import Program
from arena.sandbox.resource_usage import Reading
from arena.sandbox.spawner.linux import HOST_SIGNALS
from arena_protocol.options import Limits
from arena_protocol.record import START_UP, FaultKind, LogEntry
from arena_protocol.wire import (
    Answer,
    Decoder,
    WireError,
    pack_act,
    read_answer,
    read_ready,
    whole_answer,
)

GRACE_MS = 1000

# Most answers come within microseconds, and waiting for those in the kernel costs a fraction of
# a trip through the event loop. A worker has one table, so nothing else is kept waiting.
_QUICK_WAIT_MS = 2
# Samples fall at random times, so that no bot can arrange to be awake for them.
_SAMPLE_SECONDS = (0.003, 0.009)
# A longer gap between samples means that the arena was suspended or starved.
_LONGEST_SAMPLE_MS = 20.0
# A pipe has 16 pages, and is full only when they are on average over half used.
_FULL_PIPE_BYTES = 32_768
_SHORT_BYTES = 128
_CAPS_EVERY_MS = 3.0  # Of the bot's own time: it needs CPU to grow.

_pack = msgpack.Packer().pack
_SDK_FOLDER = arena_protocol.__path__[0] + "/"
HEAD_BYTES = TAIL_BYTES = 16_384

MoveIndex = tuple[int, int]
Answerer = Callable[[dict[str, Any], MoveIndex], Awaitable[dict[str, Any]]]
"""From a bot's `ask` to its `answer`."""
_OUT_OF_MEMORY = re.compile(r"MemoryError\b.*\Z|heap out of memory|std::bad_alloc|OutOfMemoryError")


class BotFault(Exception):
    def __init__(self, kind: FaultKind, message: str) -> None:
        super().__init__(message)
        self.kind, self.message = kind, message


class Seat(Protocol):
    """Whoever answers for a seat. `start` and `ask` may raise BotFault."""

    start_ms: float
    peak_kb: int

    async def start(self, message: dict[str, Any]) -> None: ...

    async def ask(
        self, message: dict[str, Any], move_index: MoveIndex, bank_ms: float
    ) -> tuple[Answer, float]:
        """The answer, and the milliseconds charged for it."""

    def pause(self) -> None: ...

    async def finish(self, message: dict[str, Any], move_index: MoveIndex) -> None: ...

    def close(self) -> None: ...

    def log(self) -> list[LogEntry]: ...


class BotSeat:
    """A sandboxed process, charged for its CPU time and for sleeping on its own turn."""

    def __init__(
        self, sandbox: Sandbox, program: Program, limits: Limits, answerer: Answerer | None = None
    ) -> None:
        self._answerer = answerer
        self._sandbox, self._program, self._limits = sandbox, program, limits
        self._process: Process
        self._open = False
        self._log = BotLog(program.folder)
        self._misses = Misses()
        self._move_index = (0, START_UP)
        self._decoder = Decoder()
        self._poller = select.poll()
        self._only_output: list[tuple[int, int]] | None = None
        self._unsent, self._sent_at = b"", 0.0
        self._reply: dict[str, Any] | None = None
        self._ending = self._stdout_closed = self._stderr_closed = False
        self._cpu_charged = self._slept = 0.0
        self._caps_due = _CAPS_EVERY_MS
        self._cpu_in_hand = 0.0
        """Up to this reading of its clock, it cannot be late, and its caps need no check."""
        self._cpu_seen = self._slept_before = 0.0
        self._unblocked = 0.0
        """When the arena last served a pipe that the bot may have been waiting for."""
        self.start_ms = 0.0
        self.peak_kb = 0

    async def start(self, message: dict[str, Any]) -> None:
        self._process = process = self._sandbox.spawn(self._program, self._limits["memory_mb"])
        self._open, self._log = True, BotLog(process.folder)
        # In this order, a poll that sees an answer also sees all that was logged before it.
        self._poller.register(process.stdout, select.POLLIN)
        self._poller.register(process.stderr, select.POLLIN)
        if process.usage.counts_cpu:
            self._only_output = [(process.stdout, select.POLLIN)]
        process.block_until_confined()
        allowed = self._limits["start_ms"]
        self._send(_pack(message))
        self.start_ms = await self._receive(allowed)
        if self._reply is None or self.start_ms > allowed:
            late = f"was not ready within start_ms ({allowed:,} ms)"
            raise BotFault("timeout", late + self._why_late(self.start_ms))
        try:
            read_ready(self._reply)
        except WireError as error:
            raise BotFault("protocol", str(error)) from None
        process.pause()

    async def ask(
        self, message: dict[str, Any], move_index: MoveIndex, bank_ms: float
    ) -> tuple[Answer, float]:
        self._move_index = move_index
        if self._send(pack_act(message)) == self._only_output:
            # The usual case, a short answer at once. It runs on cold caches, so it does little.
            output = self._read_stdout()
            cpu = self._process.usage.cpu_ms()
            if (
                cpu <= self._cpu_in_hand
                and len(output) <= _SHORT_BYTES
                and (usual := whole_answer(output, message["id"]))
            ):
                ms, self._cpu_charged = cpu - self._cpu_charged, cpu
                return usual, (ms * 100 + 0.5) // 1 / 100  # `round` goes through text.
            self._decoder.pending = output
        allowed = self._limits["move_ms"] + bank_ms
        ms = await self._receive(allowed)
        while self._reply and self._reply.get("type") == "ask" and self._answerer and ms <= allowed:
            self._process.pause()  # The wait is free, so it must be no time to think.
            answer = await self._answerer(self._reply, move_index) | {"id": message["id"]}
            self._send(_pack(answer))
            ms = round(ms + await self._receive(allowed - ms), 2)
        if self._reply is None or ms > allowed:
            did = "gave no answer in" if self._reply is None else "answered after"
            clock = f"{self._limits['move_ms']:,} ms a move and {bank_ms:,.0f} banked"
            raise BotFault("timeout", f"{did} {ms:,.0f} ms, with {clock}{self._why_late(ms)}")
        try:
            return read_answer(self._reply, message["id"]), ms
        except WireError as error:
            raise BotFault("protocol", str(error)) from None

    def _why_late(self, ms: float) -> str:
        if self._unsent:
            return "; it is not reading its input"
        if self._decoder.pending:
            return "; it sent only part of a message"
        if self._process.usage.counts_cpu and self._slept > ms / 2:
            return "; it was mostly asleep or waiting (are its reads and writes unbuffered?)"
        return ""

    def pause(self) -> None:
        if self._open:
            self._process.pause()

    async def finish(self, message: dict[str, Any], move_index: MoveIndex) -> None:
        self._move_index, self._ending = move_index, True
        self._send(_pack(message))
        with suppress(BotFault):
            await self._receive(GRACE_MS)
        self.close()  # Now, not when the slowest seat has finished: nothing watches it any more.

    def close(self) -> None:
        if self._open:
            self._open = False
            try:
                self.peak_kb = self._process.kill().peak_kb
                self._read_stderr()
            finally:
                self._process.close()

    def log(self) -> list[LogEntry]:
        return self._log.entries()

    def missed(self) -> tuple[Miss, ...]:
        return self._misses.all()

    @property
    def used_ms(self) -> float:
        return max(self._cpu_charged, self._cpu_seen) + self._slept_before + self._slept

    def _send(self, message: bytes) -> list[tuple[int, int]]:
        """Let it run, and wait for a moment. Returns the pipes that are then ready."""
        if self._slept:
            self._slept_before += self._slept
            self._slept = 0.0
        self._reply, self._sent_at = None, monotonic()
        self._unsent += message
        self._write()
        if self._process.paused:
            self._process.resume()
        return [] if self._decoder.pending else self._poller.poll(_QUICK_WAIT_MS)

    async def _receive(self, allowed_ms: float) -> float:
        """Wait for `_reply`, or for the time to run out. Returns the charge."""
        process = self._process
        try:
            if self._decoder.pending and not self._ending:
                self._reply = self._decoder.feed(b"")
            self._pump(0)
            # A log may have come first, or the end of one pipe.
            until = self._sent_at + (0.001 if self._in_move else 0.005)
            while not self._settled() and monotonic() < until:
                self._pump(_QUICK_WAIT_MS - 1)
            if not process.usage.counts_cpu:
                self._slept = min((monotonic() - self._sent_at) * 1000, _LONGEST_SAMPLE_MS)
            if not self._settled():
                await self._wait(allowed_ms)
        except WireError as error:
            raise BotFault("protocol", str(error)) from None
        if self._ending:
            return 0.0
        if self._reply is None and self._stdout_closed:
            raise await self._diagnose()
        # Measured from the last charge, so CPU time used between moves is not free.
        cpu = process.usage.cpu_ms()
        ms, self._cpu_charged = cpu - self._cpu_charged + self._slept, cpu
        self._caps_due -= self._slept
        if cpu > self._caps_due:
            self._caps_due = cpu + _CAPS_EVERY_MS
            reading = process.usage.read(in_detail=False)
            if breach := process.breach(reading):
                raise BotFault("memory", breach)
            if reading.exited and reading.threads > 1:
                raise await self._diagnose()
        self._cpu_in_hand = min(self._caps_due, cpu + self._limits["move_ms"])
        return round(ms, 2)

    @property
    def _in_move(self) -> bool:
        return not self._ending and self._move_index[1] != START_UP

    def _settled(self) -> bool:
        if self._ending:
            return self._stdout_closed and self._stderr_closed
        return self._reply is not None or self._stdout_closed

    def _pump(self, wait_ms: float) -> None:
        for descriptor, _ in self._poller.poll(wait_ms):
            if descriptor == self._process.stderr:
                self._read_stderr()
            elif self._reply is None and (data := self._read_stdout()) and not self._ending:
                self._reply = self._decoder.feed(data)

    def _read_stdout(self) -> bytes:
        try:
            data = os.read(self._process.stdout, 65_536)
        except BlockingIOError:  # A bot can reopen its own pipe, and read it first.
            return b""
        if len(data) >= _FULL_PIPE_BYTES:
            self._unblocked = monotonic()
        elif not data:
            self._stdout_closed = True
            self._poller.unregister(self._process.stdout)
        return data

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._process.stdin, self._unsent) :]
            self._unblocked = monotonic()
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent = b""  # Its death, or its silence, will say more.
        if self._ending and not self._unsent:
            self._process.close_stdin()

    def _read_stderr(self) -> None:
        if self._stderr_closed:
            return
        with suppress(BlockingIOError):
            if data := os.read(self._process.stderr, 1 << 20):
                if len(data) >= _FULL_PIPE_BYTES:
                    self._unblocked = monotonic()
                if data := self._misses.sift(data) if self._program.watched else data:
                    self._log.add(self._move_index, data)
            else:
                self._stderr_closed = True
                self._poller.unregister(self._process.stderr)

    async def _wait(self, allowed_ms: float) -> None:
        """Serve the pipes and sample the process until it settles or runs out of time."""
        process = self._process
        if self._in_move:
            await self._watch(allowed_ms, self._serve_alone)
            return

        async def serve(descriptor: int, closed: Callable[[], bool]) -> None:
            while not closed():
                await trio.lowlevel.wait_readable(descriptor)
                self._pump(0)
                if self._settled():
                    nursery.cancel_scope.cancel()

        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(serve, process.stdout, lambda: self._stdout_closed)
                nursery.start_soon(serve, process.stderr, lambda: self._stderr_closed)
                await self._watch(allowed_ms, trio.sleep)
                nursery.cancel_scope.cancel()
        except BaseExceptionGroup as group:
            raise group.exceptions[0] from None

    async def _serve_alone(self, seconds: float) -> None:
        """In a move, no other seat needs the event loop. It is visited only to hear of a cancel."""
        until = monotonic() + seconds
        while (left := until - monotonic()) > 0:
            self._pump(left * 1000)
            if self._settled():
                return
        await trio.lowlevel.checkpoint()

    async def _watch(self, allowed_ms: float, rest: Callable[[float], Awaitable[None]]) -> None:
        process, usage = self._process, self._process.usage
        sampled, cpu = monotonic(), usage.cpu_ms()
        while cpu - self._cpu_charged + self._slept <= allowed_ms:
            nap = random.uniform(*_SAMPLE_SECONDS)
            try:
                await rest(nap)
            finally:
                woke = monotonic()
                elapsed = min((woke - sampled) * 1000, _LONGEST_SAMPLE_MS)
                if not usage.counts_cpu:
                    self._slept += elapsed
            if self._settled():
                return
            # A bot that waits for the arena is not asleep, so serve it before and after looking.
            cpu_at_look = usage.cpu_ms()
            if self._unsent:
                self._write()
            self._pump(0)
            reading = usage.read()
            before, cpu = cpu, usage.cpu_ms()
            self._cpu_seen = max(self._cpu_seen, cpu)
            self._pump(0)
            if self._settled():
                return
            if breach := process.breach(reading):
                raise BotFault("memory", breach)
            if reading.exited:
                raise await self._diagnose()
            if reading.stopped:
                process.resume()
            if self._program.watched and self._waits_for_ever(reading, allowed_ms):
                raise BotFault("timeout", NEVER_READY)
            sampled = monotonic()
            if usage.counts_cpu and not reading.working and cpu == cpu_at_look:
                if cpu != before:  # If the arena woke late, the bot may have queued as long.
                    elapsed = min(elapsed, nap * 1000)
                since_served = (woke - self._unblocked) * 1000
                self._slept += max(0.0, min(elapsed - (cpu - before), since_served))

    def _waits_for_ever(self, reading: Reading, allowed_ms: float) -> bool:
        """It gets nothing more until it is ready. So, unlike a slow bot, this one never will be."""
        is_due = self._move_index[1] == START_UP and not (self._unsent or self._ending)
        return (
            is_due
            and not reading.working
            and self._process.usage.waits_only_for(self._process.stdin, allowed_ms)
            and not self._poller.poll(0)  # It may have answered just now, or wait for room to.
        )

    async def _diagnose(self) -> BotFault:
        """Why the bot's output ended. Raises HostFailure if it, or its spawner, was killed."""
        process = self._process
        looks, cpu = 200, process.usage.cpu_ms()
        while looks:  # Its pipes close a moment before it has exited.
            reading = process.usage.read()
            if (reading.exited and reading.threads <= 1) or process.breach(reading):
                break
            self._read_stderr()
            await trio.sleep(0.002)
            before, cpu = cpu, process.usage.cpu_ms()
            looks -= not (reading.working and cpu == before)  # Unless it waits for a core.
        confined = self._sandbox.spec.kind == "landlock"
        died_alone = reading.exited and reading.threads <= 1
        from_outside = confined and died_alone and _has_our_cpu_limit(process.pid)
        ended = process.kill()
        within_limit = ended.peak_kb <= process.memory_mb << 10
        if from_outside and within_limit and -ended.code in HOST_SIGNALS:
            cause = f"a bot was killed from outside, by {_signal_name(-ended.code)}"
            if ended.code == -signal.SIGKILL:
                cause += (
                    ": from a person, `ulimit -t`, or the kernel for lack of memory, for which "
                    "use fewer --workers"
                )
            raise HostFailure(cause)
        self._read_stderr()
        words = self._log.last_words()
        at_start = self._move_index[1] == START_UP
        return BotFault(*_explain_exit(ended, reading, words, process.memory_mb, at_start=at_start))


def _has_our_cpu_limit(pid: int) -> bool:
    """Lowering it is the one way left for a confined bot to get itself a SIGKILL."""
    return resource.prlimit(pid, resource.RLIMIT_CPU) == resource.getrlimit(resource.RLIMIT_CPU)


class BotLog:
    def __init__(self, folder: str) -> None:
        self._prefix = folder + "/"
        self._head: list[tuple[MoveIndex, bytes]] = []
        self._tail: deque[tuple[MoveIndex, bytes]] = deque()
        self._head_room = HEAD_BYTES
        self._tail_size = 0
        self._dropped = 0

    def add(self, move_index: MoveIndex, data: bytes) -> None:
        if self._head_room:
            kept, data = data[: self._head_room], data[self._head_room :]
            self._head_room -= len(kept)
            self._head.append((move_index, kept))
        if data:
            self._tail.append((move_index, data))
            self._tail_size += len(data)
        while (excess := self._tail_size - TAIL_BYTES) > 0:
            where, oldest = self._tail.popleft()
            if len(oldest) > excess:
                self._tail.appendleft((where, oldest[excess:]))
            self._tail_size -= min(excess, len(oldest))
            self._dropped += min(excess, len(oldest))

    def entries(self) -> list[LogEntry]:
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode()
        marker = [(self._tail[0][0], gap)] if self._dropped else []
        merged: dict[MoveIndex, bytearray] = {}
        for move_index, data in (*self._head, *marker, *self._tail):
            merged.setdefault(move_index, bytearray()).extend(data)
        return [
            {"round": round_index, "move": move, "text": self._text(data)}
            for (round_index, move), data in merged.items()
        ]

    def last_words(self) -> str:
        """The end of what it wrote in the last move in which it wrote anything."""
        entries = self.entries()
        text = entries[-1]["text"].strip() if entries else ""
        return text if len(text) <= 3000 else "..." + text[-3000:]

    def _text(self, data: bytearray) -> str:
        # Tracebacks then name the author's files and the SDK's, not folders of this machine.
        text = data.decode(errors="replace").replace(self._prefix, "")
        return text.replace(_SDK_FOLDER, "arena_protocol/")


def _explain_exit(
    ended: Exit, last_seen: Reading, last_words: str, memory_mb: int, *, at_start: bool
) -> tuple[FaultKind, str]:
    """`last_seen` is from just before the arena killed whatever was left of the process."""
    if ended.code == -signal.SIGKILL and not last_seen.exited:
        cause = "closed its stdout"
    elif ended.code == -signal.SIGKILL and last_seen.threads > 1:
        cause = "ended its main thread"
    elif ended.code == -signal.SIGSYS:  # What the filter makes of these.
        cause = "sent itself SIGKILL, SIGTERM, SIGHUP or SIGINT"
    elif ended.code < 0:
        cause = f"was killed by {_signal_name(-ended.code)}"
    else:
        cause = f"exited with status {ended.code}"
    kind: FaultKind = "crash"
    if ended.peak_kb > memory_mb << 10 or _OUT_OF_MEMORY.search(last_words):
        kind, cause = "memory", f"ran out of memory; the limit is {memory_mb:,} MB"
    elif ended.code == 0 and at_start:
        cause += " before it was ready (does it call run(act)?)"
    return kind, f"{cause}\n{last_words}" if last_words else cause


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"
