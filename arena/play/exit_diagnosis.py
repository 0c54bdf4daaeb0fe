"""Why a bot's process ended, in words for its author."""

import re
import signal

from arena.sandbox.process import Exit
from arena.sandbox.resource_usage import Reading
from arena_protocol.record import FaultKind

_OUT_OF_MEMORY = re.compile(r"MemoryError\b.*\Z|heap out of memory|std::bad_alloc|OutOfMemoryError")


def diagnose_exit(
    ended: Exit, last_seen: Reading, last_words: str, memory_mb: int, *, at_start: bool
) -> tuple[FaultKind, str]:
    """`last_seen` is from just before the arena killed whatever was left of the process."""
    if ended.code == -signal.SIGKILL and not last_seen.exited:
        cause = "closed its stdout"
    elif ended.code == -signal.SIGKILL and last_seen.threads > 1:
        cause = "ended its main thread"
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
