"""Compiles the system call policy to a classic BPF program."""

import errno
import struct
from dataclasses import dataclass

from arena.sandbox.spawner.linux import (
    ALLOW,
    COOKIE_MARKS,
    ERRNO,
    HANDOVER,
    HOLD,
    HOST_SIGNALS,
    KILL,
    PID_MARK,
    TRUNCATION,
)
from arena.sandbox.syscalls import (
    ALLOWED,
    FOR_BUILDS,
    GUARDED,
    HELD,
    MACHINES,
    REFUSED,
    UNSUPPORTED,
)

_AUDIT_ARCH = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_LOAD, _AND, _JUMP, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x05, 0x15, 0x35, 0x06

_Code = tuple[tuple[int, int, int, int], ...]
_REFUSE = ERRNO | errno.EPERM
_IGNORE = ERRNO | 0  # It succeeds, and does nothing.


@dataclass(frozen=True)
class _Rule:
    """The low half of an argument, masked, must be one of `values`; or none, if `forbid`."""

    argument: int
    values: tuple[int, ...]
    mask: int | None = None
    forbid: bool = False
    high_half: bool = False
    verdict: int = _REFUSE
    """For a call that breaks the rule."""
    when: tuple[int, int] | None = None
    """The rule holds only if this argument has this value."""


_SIGCONT, _RLIMIT_CORE = 18, 4
_CLONE_THREAD, _CLONE_FILES, _CLONE_NEW_ANYTHING = 0x10000, 0x400, 0x7E020000
_THREAD = _CLONE_THREAD | _CLONE_FILES
_MAP_SHARED_ANONYMOUS = 0x21
_O_TRUNC = 0x200


def _open_rules(flags: int) -> list[_Rule]:
    # Before its ABI 3, Landlock lets an open that asks for no write access truncate a file.
    return [_Rule(flags, (_O_TRUNC, _O_TRUNC | 3, 3), mask=_O_TRUNC | 3, forbid=True)]


def _signal_rules(signal: int) -> list[_Rule]:
    return [
        _Rule(0, (PID_MARK,)),
        _Rule(signal, (_SIGCONT,), forbid=True),  # It would cancel a pause.
        _Rule(signal, HOST_SIGNALS, forbid=True, verdict=KILL),  # It dies of SIGSYS instead.
    ]


_RULES: dict[str, list[_Rule]] = {
    "clone": [_Rule(0, (_THREAD,), mask=_THREAD | _CLONE_NEW_ANYTHING)],
    "kill": _signal_rules(1),
    "tkill": _signal_rules(1),
    "tgkill": _signal_rules(2),
    # Python, Node, Java and Go would turn the host's signal into an exit that looks like their own.
    "rt_sigaction": [
        _Rule(1, (0,), high_half=half, verdict=_IGNORE, when=(0, number))
        for number in HOST_SIGNALS
        for half in (False, True)
    ],
    # Lowering the core limit from 1 to 0 would turn piped dumps on again.
    "prlimit64": [
        _Rule(0, (0, PID_MARK)),
        _Rule(2, (0,), verdict=_IGNORE, when=(1, _RLIMIT_CORE)),
        _Rule(2, (0,), high_half=True, verdict=_IGNORE, when=(1, _RLIMIT_CORE)),
    ],
    # Only a hint, with which a bot could drop a rival's files from the cache.
    "fadvise64": [_Rule(0, (), verdict=_IGNORE)],
    # It could pin the pages of deleted files. On EINVAL, libraries read and write instead.
    "sendfile": [_Rule(0, (), verdict=ERRNO | errno.EINVAL)],
    "getpriority": [_Rule(0, (0,)), _Rule(1, (0, PID_MARK))],
    "getpgid": [_Rule(0, (0, PID_MARK))],
    "getsid": [_Rule(0, (0, PID_MARK))],
    # A descriptor in transit would keep a deleted file out of sight.
    "sendmsg": [_Rule(0, (HANDOVER,), verdict=ERRNO | errno.ENOSYS)],
    # SOL_SOCKET's SNDBUF and RCVBUF are hints, and large buffers would not count as memory.
    "setsockopt": [
        _Rule(2, (7, 8), forbid=True, verdict=_IGNORE, when=(1, 1)),
        _Rule(0, (), verdict=ERRNO | errno.ENOPROTOOPT),
    ],
    # Unix streams only: a datagram socket could send to any address.
    "socketpair": [_Rule(0, (1,)), _Rule(1, (1,), mask=0xF)],
    # DUPFD, GETFD, SETFD, GETFL, SETFL, GETLK, SETLK, SETLKW, DUPFD_CLOEXEC.
    "fcntl": [_Rule(1, (0, 1, 2, 3, 4, 5, 6, 7, 1030))],
    # FIONREAD, FIONBIO, FIONCLEX, FIOCLEX. The rest hear "not a terminal", which is true.
    "ioctl": [_Rule(1, (0x541B, 0x5421, 0x5450, 0x5451), verdict=ERRNO | errno.ENOTTY)],
    # SET_NAME, GET_NAME.
    "prctl": [_Rule(0, (15, 16), verdict=ERRNO | errno.EINVAL)],
    # Shared anonymous pages can be held without counting as resident.
    "mmap": [_Rule(3, (_MAP_SHARED_ANONYMOUS,), mask=_MAP_SHARED_ANONYMOUS, forbid=True)],
    "open": _open_rules(1),
    "openat": _open_rules(2),
    # Only the child's own exec knows the cookie, which it passes in two unused arguments. A bot
    # that could exec from a second thread would shed its parent-death signal.
    "execve": [
        _Rule(3 + index // 2, (mark,), high_half=index % 2 == 1)
        for index, mark in enumerate(COOKIE_MARKS)
    ],
}
_HELD_RULES = {
    # Where there can be no attendant, a new mode or time is ignored. But `touch` must hear that
    # it failed, or it would not create its file.
    "utimensat": [_Rule(2, (0,), forbid=True, verdict=HOLD | errno.EPERM)],
    "truncate": [_Rule(0, (), verdict=HOLD | TRUNCATION)],
}
_BUILD_RULES: dict[str, list[_Rule]] = {
    "clone": [_Rule(0, (0,), mask=_CLONE_NEW_ANYTHING)],
    "execve": [],
    "sendmsg": [_Rule(0, (), verdict=ERRNO | errno.ENOSYS)],
    # Rust hears through a pair of SOCK_SEQPACKET that a program did not start.
    "socketpair": [_Rule(0, (1,)), _Rule(1, (1, 5), mask=0xF)],
}


def compile_filter(machine: str, *, for_build: bool = False) -> bytes:
    """The filter, with marks that each child replaces with its own pid and cookie."""
    column = MACHINES.index(machine)
    groups = [(ALLOWED | GUARDED, ALLOW), (HELD, HOLD), (REFUSED, _REFUSE)]
    groups.append((UNSUPPORTED, ERRNO | errno.EOPNOTSUPP))
    rules = {name: _RULES[name] for name in GUARDED} | _HELD_RULES
    if for_build:
        groups.append((FOR_BUILDS, ALLOW))
        rules |= _BUILD_RULES
    verdicts = {
        numbers[column]: _guard(rules.get(name, []), last)
        for calls, last in groups
        for name, numbers in calls.items()
    }
    no_such_call = _guard([], ERRNO | errno.ENOSYS)
    spans: list[tuple[int, _Code]] = []
    for number in range(max(number or 0 for number in verdicts) + 2):
        verdict = verdicts.get(number, no_such_call)
        if not spans or spans[-1][1] != verdict:
            spans.append((number, verdict))
    program: _Code = (
        (_LOAD, 0, 0, 4),
        (_IF_EQUAL, 1, 0, _AUDIT_ARCH[machine]),
        (_RETURN, 0, 0, KILL),
        (_LOAD, 0, 0, 0),
        *_search(spans),
    )
    return b"".join(struct.pack("<HBBI", *instruction) for instruction in program)


def _guard(rules: list[_Rule], otherwise: int) -> _Code:
    code: list[tuple[int, int, int, int]] = []
    for rule in rules:
        if rule.when:
            length = 2 + (rule.mask is not None) + len(rule.values)
            code += (_LOAD, 0, 0, 16 + 8 * rule.when[0]), (_IF_EQUAL, 0, length, rule.when[1])
        code.append((_LOAD, 0, 0, 16 + 8 * rule.argument + 4 * rule.high_half))
        if rule.mask is not None:
            code.append((_AND, 0, 0, rule.mask))
        for index, value in enumerate(rule.values):
            left = len(rule.values) - 1 - index
            if rule.forbid:  # A match lands on the refusal; the last mismatch skips it.
                code.append((_IF_EQUAL, left, 0 if left else 1, value))
            else:
                code.append((_IF_EQUAL, left + 1, 0, value))
        code.append((_RETURN, 0, 0, rule.verdict))
    return (*code, (_RETURN, 0, 0, otherwise))


def _search(spans: list[tuple[int, _Code]]) -> _Code:
    """A binary search over runs of call numbers that share a verdict."""
    if len(spans) == 1:
        return spans[0][1]
    middle = len(spans) // 2
    below, above = _search(spans[:middle]), _search(spans[middle:])
    if len(below) <= 255:  # The reach of a conditional jump.
        return ((_IF_AT_LEAST, len(below), 0, spans[middle][0]), *below, *above)
    return ((_IF_AT_LEAST, 0, 1, spans[middle][0]), (_JUMP, 0, 0, len(below)), *below, *above)
